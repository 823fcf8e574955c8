export interface Options {
  /** The folder to act on, including its subfolders. The default is the current folder. */
  readonly path?: string;
  /** A file to read in place of the root's pinner.toml. */
  readonly config?: string;
  /** Narrows the enabled ecosystems. It never switches one on. */
  readonly ecosystems?: readonly string[];
  /** Leaves out the projects nested in `path`. */
  readonly projectOnly?: boolean;
  /** Acts on only these projects, excluding the projects nested in them. Each is a folder from the workspace root. */
  readonly projects?: readonly string[];
  /** A commit whose `[sources]`, `[[attest]]` and keys apply as well. The default is `PINNER_BASE`. */
  readonly base?: string;
  /** Reads only the files that git tracks or has staged, as a commit hook needs. `pin` and `init` refuse it. */
  readonly trackedOnly?: boolean;
  /** The default is `process.env`. */
  readonly env?: Readonly<Record<string, string | undefined>>;
}

export interface CheckOptions extends Options {
  /** Also compares the modules and charts that are installed with what `pinning.deep` has recorded. */
  readonly installed?: boolean;
}

export interface Progress {
  /** `prove` while `PinOptions.prove` runs the tools. Absent for lookups. */
  readonly stage?: 'prove';
  readonly done: number;
  readonly total: number;
}

export interface NetworkOptions extends Options {
  /** Makes no network request, and fails if a registry lookup would be needed. */
  readonly offline?: boolean;
  /** Called as lookups start and end, and as the tools of a proof end. */
  readonly onProgress?: (progress: Progress) => void;
}

export interface AuditOptions extends NetworkOptions {
  /** Reports each pin that has a newer version, inside its requested range or outside it. */
  readonly outdated?: boolean;
  /** Reports each pin that is gone, or whose tag now points elsewhere. */
  readonly verify?: boolean;
}

export interface WriteOptions extends Options {
  /** Reports the changes and writes nothing. */
  readonly dryRun?: boolean;
}

export interface PinOptions extends NetworkOptions, WriteOptions {
  /** Resolves pins again within what was originally requested: all pins, or those with this name. */
  readonly update?: boolean | string;
  /** With a named `update`, the version, tag or ref to update to. */
  readonly to?: string;
  /** With `update`, goes to the newest release of all, in the same tag family. */
  readonly latest?: boolean;
  /** With `update`, replaces the setting `update.min_age`: `7d`, `12h`, or `0` for none. */
  readonly minAge?: string;
  /** With `update`, moves only the next of the setting `update.waves`. */
  readonly nextWave?: boolean;
  /** Before writing, has the user's tools, such as tofu and helm, confirm that nothing but pins would change. */
  readonly prove?: boolean;
  /** Pins only the references with these names, or in these files or folders. The others stay as they are. */
  readonly only?: readonly string[];
  /** Writes what can be pinned, and reports the rest as findings. */
  readonly keepGoing?: boolean;
}

export interface PublishOptions extends Pick<WriteOptions, 'path' | 'config' | 'env' | 'dryRun'> {
  /** The folders or names of the modules to publish. The default is all those in `path`. */
  readonly modules?: readonly string[];
  /** The path of the private key, from `path`, or its KMS address. The default is the text of `COSIGN_PRIVATE_KEY`. */
  readonly key?: string;
  /** For one module: the version to release it as. */
  readonly to?: string;
  /** The commit to publish, if it is not HEAD. */
  readonly commit?: string;
}
