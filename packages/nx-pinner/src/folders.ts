// Folders are POSIX paths from the workspace root, which is `.`.

const parentOf = (path: string): string => path.slice(0, Math.max(path.lastIndexOf('/'), 0)) || '.';

/** The value for `path`, or else for its nearest ancestor folder that has one. */
export function findNearest<T>(byFolder: ReadonlyMap<string, T>, path: string): T | undefined {
  return byFolder.get(path) ?? (path === '.' ? undefined : findNearest(byFolder, parentOf(path)));
}
