// Workspace paths are POSIX and relative to the root, which is `.`.
import { posix } from 'node:path';

export function folderOf(path: string): string {
  const slash = path.lastIndexOf('/');
  return slash < 0 ? '.' : path.slice(0, slash);
}

export const nameOf = (path: string): string => path.slice(path.lastIndexOf('/') + 1);

/** An empty, `.` or `..` segment. */
const NEEDS_NORMALIZING = /(?:^|\/)\.{0,2}(?:\/|$)/;

export function joinPath(...parts: string[]): string {
  const joined = parts.join('/');
  return NEEDS_NORMALIZING.test(joined) ? posix.join(...parts).replace(/(?<=.)\/$/, '') : joined;
}

export const relativePath = (folder: string, path: string): string =>
  folder === '.' ? path : posix.relative(`/${folder}`, `/${path}`) || '.';

export const leavesWorkspace = (path: string): boolean => /^(\/|\.\.(\/|$)|[A-Za-z]:[\\/])/.test(path);

export const isWithin = (folder: string, path: string): boolean =>
  folder === '.' || path === folder || (path.startsWith(folder) && path[folder.length] === '/');

/** A folder and each one above it, ending with the root. */
export function ancestry(folder: string): string[] {
  const folders = [folder];
  for (let current = folder; current !== '.';) folders.push((current = folderOf(current)));
  return folders;
}

/** Whether a file's name, or that of a folder above it, starts with a dot. */
export const isDotPath = (path: string): boolean => /(^|\/)\./.test(path);
