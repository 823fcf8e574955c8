// The tools that a mise.toml or a .tool-versions asks for.
import type { Site } from '../../model/reference';
import type { Edit, SourceFile, Span } from '../../model/text';
import { replace } from '../../syntax/edits';
import { parseError } from '../../syntax/lines';
import { parseToml, type TomlItem, tomlString } from '../../syntax/toml';
import { asArray, asString, dig, isRecord } from '../../util/collections';

/** One version of one tool. */
export interface ToolRequest extends Site {
  /** In the form of .tool-versions: `22`, `prefix:1.20`, `ref:main`. */
  readonly request: string;
  readonly options: Readonly<Record<string, unknown>>;
  /** The backend, and the version aliases, that the file's `[tool_alias]` or `[alias]` table gives the tool. */
  readonly backend?: string;
  readonly versionAliases?: unknown;
  /** True if the file's `[plugins]` says where its plugin comes from. */
  readonly hasPlugin?: boolean;
  /** True for a tool of one task, which `mise install` leaves out. */
  readonly isForTask?: boolean;
  /** The span of the key `prefix` in `{ prefix = "1.20" }`. A pin changes that key to `version`. */
  readonly prefixKey?: Span;
}

const VERSION_KEYS = ['version', 'prefix', 'ref', 'path'];

export function readToolVersions({ path, text }: SourceFile): ToolRequest[] {
  return [...text.matchAll(/^[^#\r\n]+/gm)].flatMap((line) => {
    // A template may hold spaces.
    const [tool, ...versions] = line[0].matchAll(/\S*?\{[{%].*|\S+/g);
    return versions.map(({ 0: request, index }): ToolRequest => {
      const span = { start: line.index + index, end: line.index + index + request.length };
      return {
        name: tool?.[0] ?? '',
        path,
        span,
        request,
        options: {},
      };
    });
  });
}

/** `ubi:owner/repo[exe=kit]` carries options in its name. */
function splitName(key: string): { name: string; options: Record<string, string> } {
  const [, name = key, list = ''] = /^([^[]+)\[(.*)\]$/s.exec(key) ?? [];
  const pairs = list.split(',').map((pair) => /^([^=]+)=(.*)$/s.exec(pair) ?? []);
  return {
    name,
    options: Object.fromEntries(pairs.flatMap(([, option, value = '']) => (option ? [[option, value]] : []))),
  };
}

function readToolRequest(file: SourceFile, data: unknown, item: TomlItem): ToolRequest[] {
  const { path, node, offset } = item;
  const depth = path[0] === 'tools' ? 2 : path[0] === 'tasks' && path[2] === 'tools' ? 4 : Infinity;
  const [position, ...rest] = path.slice(depth);
  const keys = typeof position === 'number' || position === undefined ? rest : [position, ...rest];
  const [key = 'version'] = keys;
  if (path.length < depth || node.type !== 'TOMLValue' || keys.length > 1 || !VERSION_KEYS.includes(String(key)))
    return [];
  const string = tomlString(item);
  if (!string) throw parseError(file, offset, `the version of ${path[depth - 1]} is not a string`, 'put it in quotes');

  const value = dig(data, ...path.slice(0, depth).map(String));
  const table = typeof position === 'number' ? asArray(value)[position] : value;
  const { name, options } = splitName(String(path[depth - 1]));
  const tableOptions = Object.entries(isRecord(table) ? table : {}).filter(
    ([option]) => !VERSION_KEYS.includes(option),
  );
  const alias = dig(data, 'tool_alias', name) ?? dig(data, 'alias', name);
  const keyAt = offset + file.text.slice(offset, string.start).lastIndexOf('prefix');
  return [
    {
      name,
      path: file.path,
      span: string,
      request: key === 'version' ? string.value : `${key}:${string.value}`,
      options: { ...options, ...Object.fromEntries(tableOptions) },
      backend: asString(alias) ?? asString(dig(alias, 'backend')),
      versionAliases: dig(alias, 'versions'),
      hasPlugin: dig(data, 'plugins', name) !== undefined,
      isForTask: path[0] === 'tasks',
      prefixKey: key === 'prefix' ? { start: keyAt, end: keyAt + key.length } : undefined,
    },
  ];
}

export function readMiseToml(file: SourceFile): ToolRequest[] {
  const { data, items } = parseToml(file);
  return items.flatMap((item) => readToolRequest(file, data, item));
}

export function writeToolVersion({ path, span, prefixKey }: ToolRequest, version: string): Edit[] {
  return [...(prefixKey ? [replace(path, prefixKey, 'version')] : []), replace(path, span, version)];
}
