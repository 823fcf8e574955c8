import type { Release } from '../release';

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

export interface ModuleRelease extends Release {
  /** By folder, with `.` for the module's root. A folder is missing if the registry does not report its needs. */
  readonly needs: ReadonlyMap<string, ModuleRequirements>;
}

/** The Terraform registry protocols. An address is `host/namespace/name/system` or `host/namespace/type`. */
export interface TerraformLookup {
  moduleReleases(address: string): Promise<readonly ModuleRelease[]>;
  /** The source address from which a release is downloaded. */
  moduleLocation(address: string, version: string): Promise<string>;
  providerReleases(address: string): Promise<readonly Release[]>;
  download(url: string): Promise<Uint8Array>;
}
