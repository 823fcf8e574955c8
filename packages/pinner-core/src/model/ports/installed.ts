/**
 * The files that a tool has downloaded, for `check --installed`. A path is from the workspace root, or absolute. What is
 * not there gives undefined, or an empty list.
 */
export interface InstalledFiles {
  readText(path: string): string | undefined;
  readBytes(path: string): Uint8Array | undefined;
  /** The names of a folder's entries. */
  list(folder: string): string[];
  /** The `h1:` digest of all files below a folder. */
  digestFolder(folder: string): string | undefined;
  /** The commit that a clone has checked out. */
  readCommit(clone: string): Promise<string | undefined>;
  /** The paths in `folder` that differ from a commit of `clone`: changed, added or missing. */
  listChanges(folder: string, clone: string, commit: string): Promise<string[]>;
}
