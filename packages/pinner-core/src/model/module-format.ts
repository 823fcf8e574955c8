// What `publish` and `verify-release` need to know about the language of a module.
import type { Config } from './config';
import type { Coordinates } from './coordinates';
import type { Pin, Source } from './reference';
import type { ResolveContext } from './target';
import type { Place, SourceFile } from './text';

export const BUMPS = ['patch', 'minor', 'major'] as const;

export type Bump = (typeof BUMPS)[number];

/** A reason for a bump, such as "removes the output id". */
export interface Change {
  readonly bump: Bump;
  readonly reason: string;
}

/** A path that a module's file names. `target` is from the top of the repository, and may lead out of it. */
export interface LocalPath {
  readonly place: Place;
  readonly written: string;
  readonly target: string;
}

/** A remote module or a provider that a module uses. */
export interface Dependency {
  readonly kind: 'module' | 'provider';
  readonly name: string;
  /** The version, constraint or ref as it is written. */
  readonly requested?: string;
  /** Absent unless that is exact. */
  readonly pinned?: string;
  readonly coordinates?: Coordinates;
}

export interface ModuleUses {
  /** The folders of the modules that it calls. */
  readonly calls: readonly LocalPath[];
  /** The files that it reads through its own path. */
  readonly reads: readonly LocalPath[];
  /** The calls whose source is computed, and so may lead anywhere. */
  readonly computedCalls: readonly Place[];
  readonly dependencies: readonly Dependency[];
}

/** One release of a module or an image, as a user names it. */
export interface NamedRelease {
  readonly source: Source;
  resolve(context: ResolveContext): Promise<Pin>;
}

/** Each `files` is the configuration files of one folder. */
export interface ModuleReader {
  listUses(files: readonly SourceFile[], config: Config): ModuleUses;
  /** A file's text with another source for each local call that `toSource` gives one for. */
  moveCalls(file: SourceFile, toSource: (target: string) => string | undefined): string;
  compareInterfaces(before: readonly SourceFile[], after: readonly SourceFile[]): Change[];
  /** Undefined if `source` is not an address that has releases. `toTag` gives the git tag for a folder. */
  nameRelease(
    source: string,
    version: string,
    toTag: (folder: string) => string,
    config: Config,
  ): NamedRelease | undefined;
}

export interface ModuleFormat {
  isConfigurationFile(path: string): boolean;
  load(): Promise<ModuleReader>;
}
