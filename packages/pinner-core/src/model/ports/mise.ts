import { dirname } from 'node:path';
import type { Release, ReleaseDate } from '../release';

export const MISE_CONFIG = 'mise.toml';

/** Variables that limit mise to the configuration that pinner wrote into a temporary folder, and the user's own. */
export const miseIsolationEnv = (folder: string): Record<string, string> => ({
  MISE_CEILING_PATHS: dirname(folder),
  MISE_TRUSTED_CONFIG_PATHS: folder,
  MISE_OVERRIDE_CONFIG_FILENAMES: MISE_CONFIG,
  MISE_NO_HOOKS: '1',
  MISE_AUTO_INSTALL: '0',
  MISE_LOCKED: '0',
});

export interface MiseTool {
  readonly name: string;
  /** A mise.toml that declares this tool alone, and holds nothing that mise would run. */
  readonly config: string;
  /** A plugin that the repository names. A plugin is code, so mise runs only if the user has already installed it. */
  readonly plugin?: string;
}

/** The `mise` command. It never sees the repository. */
export interface MiseLookup {
  /** What mise would install for a version, a prefix or an alias; undefined if nothing matches. */
  latest(tool: MiseTool, query: string): Promise<string | undefined>;
  /** Oldest first. */
  releases(tool: MiseTool): Promise<readonly Release[]>;
  findDate(tool: MiseTool, version: string): Promise<ReleaseDate | undefined>;
}
