/** A remote's refs, each with the commit that it points at. An annotated tag is peeled to its commit. */
export interface GitRefs {
  /** Only `refsWithHead` is sure to give it. */
  readonly head?: { readonly branch?: string; readonly commit: string };
  readonly branches: ReadonlyMap<string, string>;
  readonly tags: ReadonlyMap<string, string>;
  /** The id of each annotated tag itself. It names the tag's commit just as permanently. */
  readonly tagObjects?: ReadonlyMap<string, string>;
}

/** A commit of a repository. */
export interface GitOrigin {
  readonly url: string;
  readonly commit: string;
  /** A tag that points at the commit now. */
  readonly tag?: string;
  /** The part of the repository that is used, if that is not all of it. */
  readonly folder?: string;
}

/** How one commit differs from another. Merge commits are left out. */
export interface GitLog {
  /** The subjects of the commits that only the later one has, newest first. */
  readonly subjects: readonly string[];
  /** The number of commits that only the earlier one has. */
  readonly removed: number;
}

/** Questions that need a repository's commits, but not its files. */
export interface GitHistory {
  /** The commit's date, or its annotated tag's if that is later. */
  date(origin: GitOrigin): Promise<Date>;
  /** With `to.folder`, only the commits that touch that folder count. */
  log(from: string, to: GitOrigin): Promise<GitLog>;
  /** Whether a branch or a tag leads to the commit. A host may also serve the commits of forks and pull requests. */
  isReachable(origin: GitOrigin): Promise<boolean>;
}

export interface GitLookup {
  readonly history: GitHistory;
  refs(url: string): Promise<GitRefs>;
  /** Also finds the default branch. For that, git downloads every ref, including those of pull requests. */
  refsWithHead(url: string): Promise<GitRefs>;
  /** True only if the server says so. Not every server can be asked for a commit that no ref points at. */
  lacksCommit(url: string, commit: string): Promise<boolean>;
  /** The text of each file of a commit whose path matches `wanted`. Symbolic links to files are followed. */
  files(url: string, commit: string, wanted: RegExp): Promise<ReadonlyMap<string, string>>;
  /** The SHA-256 of each file of a commit below `folder`, by its path from the top. */
  hashes(url: string, commit: string, folder: string): Promise<ReadonlyMap<string, string>>;
}
