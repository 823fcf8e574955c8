import type { Release, ReleaseDate } from '../release';

export interface ProviderConstraint {
  /** `namespace/type` or `host/namespace/type`, as the module wrote it. */
  readonly source: string;
  readonly constraint: string;
}

/** What a registry says that one folder of a module needs. */
export interface ModuleRequirements {
  readonly providers: readonly ProviderConstraint[];
  /** The modules that it calls. */
  readonly dependencies: readonly { readonly source: string; readonly constraint: string }[];
}

export interface RegistryModuleRelease extends Release {
  /** By folder, with `.` for the module's root. A folder is missing if the registry does not report its needs. */
  readonly needs: ReadonlyMap<string, ModuleRequirements>;
}

export interface ProviderRelease extends Release {
  /** False if `init` would refuse it here: it has no package for this platform, or needs another plugin protocol. */
  isInstallable(): Promise<boolean>;
}

/** Where the host of a provider's address comes from. The `default` is a guess at which tool runs `init`. */
export type HostOrigin = 'source' | 'native-lock' | 'default';

/** A mirror that `providers lock` can be told to use. `location` is an absolute folder or a URL. */
export interface ProviderMirror {
  readonly type: 'filesystem_mirror' | 'network_mirror';
  readonly location: string;
}

/** The Terraform registry protocols. An address is `host/namespace/name/system` or `host/namespace/type`. */
export interface TerraformLookup {
  /** The first of the user's mirrors that has this version, when `init` runs in the workspace folder `root`. */
  findProviderMirror(address: string, version: string, root: string): Promise<ProviderMirror | undefined>;
  moduleReleases(address: string): Promise<readonly RegistryModuleRelease[]>;
  /** The source address from which a release is downloaded. */
  moduleLocation(address: string, version: string): Promise<string>;
  /** The releases that `init` finds when it runs in the workspace folder `root`, with the user's mirrors. */
  providerReleases(address: string, root: string, hostOrigin: HostOrigin): Promise<readonly ProviderRelease[]>;
  /** Only the two public registries have dates. */
  findModuleDate(address: string, version: string): Promise<ReleaseDate | undefined>;
  /** As `findModuleDate`. A provider that only a mirror serves has none. */
  findProviderDate(
    address: string,
    version: string,
    root: string,
    hostOrigin: HostOrigin,
  ): Promise<ReleaseDate | undefined>;
  /**
   * Gets a module from an HTTP address: its archive, or the source address that the server names instead. `module` is
   * the registry address that led here, if any. Each call downloads it.
   */
  download(url: string, module?: string): Promise<Uint8Array | string>;
}
