// Finds where the workspace uses a module in a way that its new release refuses.
import type { ContentReview, Mismatch } from '../../../model/review';
import { lineStart, placeAt } from '../../../syntax/lines';
import type { PinnedModuleData } from '../data';
import type { Facts } from '../extract';
import { isConfigurationFile } from '../files';
import { isRequired, type ModuleInterface } from '../module-interface';

/** `module.NAME.OUTPUT`, with any index or splat between them. */
const OUTPUT_USE = /(?<![\w.-])module\.([\w-]+)(?:\[[^\]\n]*\]|\.\*|\.\d+)?\.([\w-]+)/g;

function findOutputUses({ file }: Facts, label: string, removed: readonly string[]): Mismatch[] {
  return [...file.text.matchAll(OUTPUT_USE)].flatMap(({ 1: name, 2: output = '', index }) => {
    if (name !== label || !removed.includes(output)) return [];
    const isComment = /^\s*(#|\/\/)/.test(file.text.slice(lineStart(file.text, index), index));
    return isComment
      ? []
      : { ...placeAt(file, index), message: `reads the output ${output}, which the module no longer has` };
  });
}

export function judgeCall(
  { call, consumers }: PinnedModuleData,
  old: ModuleInterface,
  now: ModuleInterface,
): ContentReview {
  const required = [...now.variables]
    .filter(
      ([name, variable]) => isRequired(variable) && !isRequired(old.variables.get(name) ?? { type: '', default: '' }),
    )
    .map(([name]) => name);
  if (!isConfigurationFile(call.file.path)) {
    return required.length > 0
      ? { missing: [`whether ${required.join(', ')} is set: pinner reads only the arguments of a module block`] }
      : {};
  }
  const files = consumers.listFolderFiles(call.file.path);
  // An override file may give further arguments.
  const passed = files
    .flatMap(({ calls }) => calls.filter(({ name }) => name === call.name))
    .flatMap(({ file, block }) => block.attributes.map(({ name, start }) => ({ name, file, start })));
  const removedOutputs = [...old.outputs].filter((name) => !now.outputs.has(name));
  return {
    mismatches: [
      ...required
        .filter((name) => !passed.some((each) => each.name === name))
        .map((name) => ({
          ...placeAt(call.file, call.block.start),
          message: `does not pass the variable ${name}, which is now required`,
        })),
      ...passed
        .filter(({ name }) => old.variables.has(name) && !now.variables.has(name))
        .map(({ name, file, start }) => ({
          ...placeAt(file, start),
          message: `passes the variable ${name}, which the module no longer has`,
        })),
      ...(removedOutputs.length > 0 ? files.flatMap((facts) => findOutputUses(facts, call.name, removedOutputs)) : []),
    ],
  };
}
