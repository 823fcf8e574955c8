// Folders are POSIX paths from the workspace root, which is `.`.

export const parentOf = (path: string): string => path.slice(0, Math.max(path.lastIndexOf('/'), 0)) || '.';

/** The value of the nearest folder that has one, from `path` up to the root. */
export function nearest<T>(byFolder: ReadonlyMap<string, T>, path: string): T | undefined {
  return byFolder.get(path) ?? (path === '.' ? undefined : nearest(byFolder, parentOf(path)));
}
