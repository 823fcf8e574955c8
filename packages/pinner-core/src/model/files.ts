import type { SourceFile } from './text';

/**
 * Reads any file of the workspace, ignored or not. During a project's check each read is recorded, and becomes an input
 * of that project's cached task.
 */
export interface Files {
  /** Undefined if there is no such file in the workspace. */
  read(path: string): SourceFile | undefined;
  /** Parses each file once per run. The parser is the cache key, so pass the same function each time. */
  parse<T>(path: string, parser: (file: SourceFile) => T): T | undefined;
  /** The paths of the files directly in a folder (`.` is the root) whose names match one of the globs, sorted. */
  list(folder: string, names: readonly string[]): string[];
  /** The path of a file or folder with symbolic links resolved; undefined if it is not in the workspace. */
  realPath(path: string): string | undefined;
  /** The paths of all files below a folder, sorted. A link to a folder is not followed. */
  listRecursively(folder: string): string[];
  /** The discovered files that match one of the globs, sorted. `ignored` adds those that `ignore` leaves out. */
  glob(patterns: readonly string[], options?: { readonly ignored?: boolean }): string[];
}
