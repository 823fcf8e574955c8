// A module's interface is its variables and outputs. A change to it decides the least bump of a release.
import type { Change } from '../../../model/module-format';
import type { SourceFile } from '../../../model/text';
import { isJson } from '../../../syntax/hcl/edit';
import { type Expression, parseExpression } from '../../../syntax/hcl/expression';
import { findAttribute, findBlocks, type HclAttribute } from '../../../syntax/hcl/tree';
import { uniqueBy } from '../../../util/collections';
import { parseConfiguration } from '../extract';
import { isOverride, isTofu, toTofuPath } from '../files';

interface Variable {
  readonly type: string;
  readonly isRequired: boolean;
}

interface ModuleInterface {
  readonly variables: ReadonlyMap<string, Variable>;
  readonly outputs: ReadonlySet<string>;
}

/** One spelling of a type, whatever its layout, comments and order of attributes. A default is not part of it. */
function showType(type: Expression | string): string {
  if (typeof type === 'string') return type;
  switch (type.kind) {
    case 'variable':
      return ['list', 'map'].includes(type.name) ? `${type.name}(any)` : type.name;
    case 'call':
      return `${type.name}(${type.operands.slice(0, 1).map(showType).join()})`;
    case 'list':
      return `[${type.operands.map(showType).join(', ')}]`;
    case 'object': {
      const members = type.members.map(([name, member]) => `${showType(name)} = ${showType(member)}`);
      return `{${members.sort().join(', ')}}`;
    }
    case 'template':
      return type.parts.map((part) => (part.kind === 'text' ? part.value : '')).join('');
    default:
      return 'unknown';
  }
}

function readType(file: SourceFile, attribute: HclAttribute): string {
  if (!isJson(file)) return showType(parseExpression(file, attribute));
  // JSON has the type as a string of HCL.
  const text = String(JSON.parse(file.text.slice(attribute.value.start, attribute.value.end)));
  const value = { ...attribute.value, start: 0, end: text.length };
  return showType(parseExpression({ path: 'type.tf', text }, { ...attribute, value }));
}

function readInterface(files: readonly SourceFile[]): ModuleInterface {
  const [variables, outputs] = [new Map<string, Variable>(), new Set<string>()];
  for (const file of files.toSorted((a, b) => Number(isOverride(a.path)) - Number(isOverride(b.path)))) {
    const body = parseConfiguration(file);
    for (const { labels } of findBlocks(body, 'output')) outputs.add(labels[0] ?? '');
    for (const { labels, attributes } of findBlocks(body, 'variable')) {
      const [name = ''] = labels;
      const [overridden, type] = [variables.get(name), findAttribute(attributes, 'type')];
      variables.set(name, {
        type: type ? readType(file, type) : (overridden?.type ?? 'any'),
        isRequired: !findAttribute(attributes, 'default') && (overridden?.isRequired ?? true),
      });
    }
  }
  return { variables, outputs };
}

const major = (reason: string): Change => ({ bump: 'major', reason });
const minor = (reason: string): Change => ({ bump: 'minor', reason });

function compareVariable(name: string, old: Variable | undefined, now: Variable | undefined): Change[] {
  if (!now) return [major(`removes the variable ${name}`)];
  if (!old) return [now.isRequired ? major(`adds the required variable ${name}`) : minor(`adds the variable ${name}`)];
  if (old.type !== now.type) return [major(`changes the type of the variable ${name}`)];
  if (old.isRequired === now.isRequired) return [];
  return [now.isRequired ? major(`makes the variable ${name} required`) : minor(`makes the variable ${name} optional`)];
}

function compare(old: ModuleInterface, now: ModuleInterface): Change[] {
  const names = new Set([...old.variables.keys(), ...now.variables.keys()]);
  return [
    ...[...names].flatMap((name) => compareVariable(name, old.variables.get(name), now.variables.get(name))),
    ...[...old.outputs].filter((name) => !now.outputs.has(name)).map((name) => major(`removes the output ${name}`)),
    ...[...now.outputs].filter((name) => !old.outputs.has(name)).map((name) => minor(`adds the output ${name}`)),
  ];
}

/** Terraform reads no .tofu file, and OpenTofu reads one in place of the .tf file of that name. */
const FILES_BY_TOOL: readonly ((files: readonly SourceFile[]) => SourceFile[])[] = [
  (files) => files.filter(({ path }) => !isTofu(path)),
  (files) => files.filter(({ path }) => isTofu(path) || !files.some((other) => other.path === toTofuPath(path))),
];

export function compareInterfaces(before: readonly SourceFile[], after: readonly SourceFile[]): Change[] {
  const changes = FILES_BY_TOOL.flatMap((select) =>
    compare(readInterface(select(before)), readInterface(select(after))),
  );
  return uniqueBy(changes, ({ reason }) => reason);
}
