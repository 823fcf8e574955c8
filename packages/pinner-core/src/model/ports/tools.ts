type Variables = Readonly<Record<string, string>>;

export interface ToolRun {
  /** The program, or alternatives of which the first installed one runs. */
  readonly commands: readonly string[];
  readonly args: readonly string[];
  /** The files to write into the temporary copy, by workspace path. */
  readonly files: ReadonlyMap<string, string>;
  /** The program's working directory, relative to the copy. */
  readonly folder: string;
  /** Extra environment variables. If this is a function, it is called with the copy's absolute path. */
  readonly env?: Variables | ((copy: string) => Variables);
  /** The workspace paths to read back. */
  readonly collect: readonly string[];
}

/** Runs an ecosystem's own program on a temporary copy of some files. */
export interface Tools {
  /** Rejects with a `PinnerError` that names the command if it is missing, fails, or the run is offline. */
  run(run: ToolRun): Promise<ReadonlyMap<string, string>>;
}
