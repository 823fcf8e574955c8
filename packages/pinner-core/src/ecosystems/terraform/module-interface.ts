// A module's interface is its variables and outputs.
import type { SourceFile } from '../../model/text';
import { isJson } from '../../syntax/hcl/edit';
import { type Expression, parseExpression } from '../../syntax/hcl/expression';
import { findAttribute, findBlocks, type HclAttribute } from '../../syntax/hcl/tree';
import { rawText } from './constraint';
import { parseConfiguration } from './extract';
import { isOverride } from './files';

export interface Variable {
  readonly type: string;
  /** As it is written, on one line. A variable without one is required. */
  readonly default?: string;
}

export interface ModuleInterface {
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

export function readInterface(files: readonly SourceFile[]): ModuleInterface {
  const [variables, outputs] = [new Map<string, Variable>(), new Set<string>()];
  for (const file of files.toSorted((a, b) => Number(isOverride(a.path)) - Number(isOverride(b.path)))) {
    const body = parseConfiguration(file);
    for (const { labels } of findBlocks(body, 'output')) outputs.add(labels[0] ?? '');
    for (const { labels, attributes } of findBlocks(body, 'variable')) {
      const [name = ''] = labels;
      const [overridden, type] = [variables.get(name), findAttribute(attributes, 'type')];
      const fallback = findAttribute(attributes, 'default');
      variables.set(name, {
        type: type ? readType(file, type) : (overridden?.type ?? 'any'),
        default: fallback ? rawText(file, fallback.value).replace(/\s+/g, ' ') : overridden?.default,
      });
    }
  }
  return { variables, outputs };
}

export const isRequired = (variable: Variable): boolean => variable.default === undefined;
