import { once } from '../../util/collections';
import type { Files, Reader, EditContext } from '../../model/ecosystem';
import { type Problem, toProblems, throwIfAny } from '../../model/error';
import type { Pin, PinnableReference, Reference, SkippedReference, Target } from '../../model/reference';
import { isCommit } from '../../targets/git';
import { changeContext } from '../shared/change-context';
import { readMiseToml, readToolVersions, type ToolRequest } from './config';
import { lockedVersions, moveEntries } from './native-lock';
import { toolTarget } from './target';
import { isWhole, mayBeWhole } from './versions';

interface ToolReference extends PinnableReference {
  readonly tool: ToolRequest;
}

const isToml = (path: string): boolean => path.endsWith('.toml');

function settled({ name, request }: ToolRequest): Pick<SkippedReference, 'state' | 'reason'> | undefined {
  if (/\{[{%]/.test(name + request)) return { state: 'unpinnable', reason: 'the version is a template; write it out' };
  if (request === 'system' || request.startsWith('path:'))
    return { state: 'allowed', reason: 'mise installs nothing for it' };
  const [, ref] = /^(?:ref|branch|tag|rev):(.*)/.exec(request) ?? [];
  if (isCommit(ref)) return { state: 'allowed', reason: 'it is built from an exact commit' };
  if (ref !== undefined)
    return { state: 'unpinnable', reason: 'it is built from a git ref; name a full commit, or a version' };
  const isChannel = /^(nightly|beta|master|main|tip|canary)$/.test(request);
  return isChannel
    ? { state: 'unpinnable', reason: `${request} is a channel with no versions; name a release` }
    : undefined;
}

/** Of several locked versions that match, mise takes the highest. */
function lockedPin(files: Files, tool: ToolRequest, target: Target): Pin | undefined {
  return lockedVersions(files, tool)
    .sort((a, b) => a.localeCompare(b, 'en', { numeric: true }))
    .flatMap((version) => target.parsePin(version, tool.request) ?? [])
    .findLast((pin) => target.satisfies(pin, tool.request));
}

function referenceOf(files: Files, tool: ToolRequest): Reference {
  const { name, path, offset, request: written } = tool;
  const base = { name, path, offset, written };
  const status = settled(tool);
  if (status) return { ...base, ...status };
  const target = toolTarget(tool);
  const native = once(() => lockedPin(files, tool, target));
  const reference: ToolReference = {
    ...base,
    state: 'pinnable',
    tool,
    target,
    ...(mayBeWhole(written) && { [isWhole(written) ? 'pin' : 'presumed']: { value: written } }),
    get native() {
      return native();
    },
    rewrite: ({ value }) => tool.write(value),
  };
  return reference;
}

async function finish(staging: EditContext): Promise<void> {
  const problems: Problem[] = [];
  for (const { reference, pin } of staging.changes) {
    const { tool, native, path } = reference as ToolReference;
    // mise keeps no lock for .tool-versions.
    if (!native || native.value === pin.value || !isToml(path)) continue;
    await moveEntries(staging, tool, native.value, pin.value).catch((error: unknown) => {
      problems.push(...toProblems(error, changeContext(staging, reference)));
    });
  }
  throwIfAny(problems);
}

export const reader: Reader<ToolRequest[]> = {
  extract: (file) => (isToml(file.path) ? readMiseToml(file) : readToolVersions(file)),
  link: (view) => ({ references: [...view.own.values()].flat().map((tool) => referenceOf(view, tool)) }),
  afterRewrite: finish,
};
