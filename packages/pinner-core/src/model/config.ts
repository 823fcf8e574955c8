export type SourceKind = 'modules' | 'providers' | 'charts' | 'images' | 'actions' | 'git';

export interface Exemption {
  /** Absent for every ecosystem. */
  readonly ecosystem?: string;
  readonly name: string;
  readonly path?: string | readonly string[];
  readonly reason?: string;
  /** The last day, in UTC, on which the exemption applies: `YYYY-MM-DD`. */
  readonly expires?: string;
}

/** A rule has either `key`, or all of `identity`, `issuer` and `trusted_root`. */
export interface AttestRule {
  readonly sources: readonly string[];
  readonly key?: string;
  readonly identity?: string;
  readonly issuer?: string;
  readonly trusted_root?: string;
  /** The address of the git repository whose ledger must record each module release. */
  readonly ledger?: string;
  /** If false, a signature is enough. */
  readonly provenance?: boolean;
  readonly builder?: string;
  readonly repository?: string;
}

export interface StaticRegistry {
  readonly folder: string;
  readonly namespace: string;
  readonly system: string;
}

export interface PublishSettings {
  readonly modules: readonly string[];
  readonly git_tags: boolean;
  readonly oci?: string;
  readonly registry?: StaticRegistry;
  readonly key?: string;
}

/** `pinner.toml` with its defaults filled in. schemas/pinner.config.schema.json describes each key. */
export interface Config {
  readonly ignore: readonly string[];
  readonly own: readonly string[];
  readonly ecosystems: Readonly<Record<string, boolean | undefined>>;
  readonly pinning: {
    readonly exact_ranges: boolean;
    readonly strict: boolean;
    readonly git_sources: boolean;
    readonly trust_exact: boolean;
    readonly deep: boolean;
  };
  readonly update: {
    readonly min_age?: string;
    readonly min_age_exceptions: readonly string[];
    readonly waves: readonly (readonly string[])[];
  };
  readonly terraform: {
    readonly registry?: string;
    readonly modules: readonly string[];
    readonly platforms: readonly string[];
  };
  readonly helm: { readonly digest_in_tag: boolean; readonly fill_digest_keys: boolean };
  readonly k8s: { readonly kinds: readonly string[] };
  readonly gitlab: { readonly host: string };
  readonly mise: { readonly platforms: readonly string[] };
  readonly toolchain: { readonly install: boolean };
  readonly allow_floating: readonly Exemption[];
  readonly sources: Readonly<Partial<Record<SourceKind, readonly string[]>>>;
  readonly attest: readonly AttestRule[];
  readonly publish?: PublishSettings;
}
