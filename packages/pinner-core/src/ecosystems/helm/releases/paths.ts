// Finds the files that a path with variables may stand for, as in an ApplicationSet's `envs/{{env}}/values.yaml`.
import type { Files } from '../../../model/files';
import { unique } from '../../../util/collections';
import { escapeGlob } from '../../../util/glob';
import { folderOf, joinPath, leavesWorkspace, nameOf } from '../../../util/paths';

export type Variables = ReadonlyMap<string, string>;

export interface PathMatch {
  readonly path: string;
  /** The given variables, and those that this path decides. */
  readonly variables: Variables;
}

/** `<name>` is what `parseTemplateAsYaml` makes of an action. */
const VARIABLE = /(\{\{.*?\}\}|\$\{.*?\}|<\w+>|\$[A-Z_]+)/g;

/** One spelling for `{{path}}` and `{{ .path.path }}`, so that both find the same variable. */
const toName = (variable: string): string =>
  (variable.match(/[a-z0-9]+/gi) ?? []).join('.').replace(/^path\.path$/, 'path');

export const hasWildcards = (path: string): boolean => path.includes('*') || path.search(VARIABLE) >= 0;

export function substitute(pattern: string, variables: Variables): string {
  const byName = new Map([...variables].map(([name, value]) => [toName(name), value]));
  const folder = byName.get('path');
  if (folder !== undefined) byName.set('path.basename', nameOf(folder));
  return joinPath(pattern.replace(VARIABLE, (variable) => byName.get(toName(variable)) ?? variable));
}

/** Whether a path has nothing but variables, so that it matches every folder. */
export const isAllVariables = (pattern: string): boolean => /^[./]*$/.test(pattern.replace(VARIABLE, ''));

/** Replaces a git generator's `path`, which is a glob, with each folder that it matches. */
export function expandFolders(files: Files, variables: Variables): Variables[] {
  const glob = variables.get('path');
  if (!glob?.includes('*')) return [variables];
  const folders = files.glob([`${glob}/*.yaml`, `${glob}/*.yml`], { ignored: true }).map(folderOf);
  return unique(folders).map((folder) => new Map([...variables, ['path', folder]]));
}

export function findMatches(files: Files, pattern: string, variables: Variables): PathMatch[] {
  const known = substitute(pattern, variables);
  if (leavesWorkspace(known)) return [];
  if (!hasWildcards(known)) return files.read(known) ? [{ path: known, variables }] : [];
  // The odd pieces are the variables. One that starts the path may hold several folders.
  const pieces = known.split(VARIABLE);
  const isDeep = (at: number): boolean => at === 1 && pieces[0] === '' && pieces[2]?.startsWith('/') === true;
  const toGlob = (text: string): string => text.split('*').map(escapeGlob).join('*');
  const toRegExp = (text: string): string => text.replace(/[^\w/*]/g, '\\$&').replaceAll('*', '.*');
  const glob = pieces.map((piece, at) => (at % 2 === 0 ? toGlob(piece) : isDeep(at) ? '**' : '*')).join('');
  const expression = new RegExp(`^${pieces.map((piece, at) => (at % 2 === 0 ? toRegExp(piece) : '(.*)')).join('')}$`);
  return files.glob([glob], { ignored: true }).map((path) => {
    const values = expression.exec(path)?.slice(1) ?? [];
    const decided = values.map((value, at): [string, string] => [pieces[at * 2 + 1] ?? '', value]);
    return { path, variables: new Map([...variables, ...decided]) };
  });
}
