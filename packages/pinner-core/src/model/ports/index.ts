import type { GitLookup } from './git';
import type { HelmLookup } from './helm';
import type { MiseLookup } from './mise';
import type { NpmLookup } from './npm';
import type { OciLookup } from './oci';
import type { PypiLookup } from './pypi';
import type { TerraformLookup } from './terraform';

/**
 * The registry clients that an ecosystem can use. `registries/` implements them. Each client is loaded on first use,
 * makes each distinct lookup once per run, and rejects with a `PinnerError`.
 */
export interface Lookups {
  git(): Promise<GitLookup>;
  helm(): Promise<HelmLookup>;
  npm(): Promise<NpmLookup>;
  mise(): Promise<MiseLookup>;
  oci(): Promise<OciLookup>;
  pypi(): Promise<PypiLookup>;
  terraform(): Promise<TerraformLookup>;
}
