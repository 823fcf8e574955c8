// What a pinnable reference and a defect of this ecosystem carry.
import type { Reference } from '../../model/reference';
import type { Spanned } from '../../model/text';
import type { HclExpression } from '../../syntax/hcl/tree';
import type { Consumers } from './consumers';
import type { ProviderNeed } from './folder';
import type { SourcedCall } from './module-call';
import type { RemoteConstraints } from './remote-constraints';
import type { RefSlot } from './terragrunt/ref-slot';

interface ModuleBase {
  readonly call: SourcedCall;
  /** The value of the call's `source`. */
  readonly source: string;
  /** For a source that Terragrunt computes: where its ref is written. `call` then stands for that string. */
  readonly slot?: RefSlot;
  /** With `slot`: the folder and the whole source of each unit that takes the ref. */
  readonly installs?: readonly { readonly folder: string; readonly source: string }[];
}

export interface GitModuleData extends ModuleBase {
  readonly kind: 'git';
  readonly url: string;
  /** The comment that names the tag or branch of the commit. */
  readonly label?: Spanned;
}

export interface OciModuleData extends ModuleBase {
  readonly kind: 'oci';
  readonly repository: string;
  /** The comment that names the tag of the digest. */
  readonly label?: Spanned;
}

export interface RegistryModuleData extends ModuleBase {
  /** `tfr` is Terragrunt's form, which has the version in the source's query. */
  readonly kind: 'registry' | 'tfr';
  /** `host/namespace/name/system`. */
  readonly address: string;
  /** The value of `version`, if there is one. If an override file sets it, the reference is in that file. */
  readonly version?: HclExpression;
}

/** The constraints that the rest of a configuration puts on a provider. */
export interface ProviderConstraints {
  /** The constraints that are written in this repository. */
  readonly local?: readonly string[];
  /** The constraints of remote modules, which need a lookup. */
  readonly remote?: RemoteConstraints;
  /** Set if the root constrains the provider in several places: the place that decides, whose pin this one copies. */
  readonly first?: { readonly reference: Reference; readonly constraints: readonly string[] };
}

export interface ProviderData {
  readonly kind: 'provider';
  readonly need: ProviderNeed;
  /** `host/namespace/type`. */
  readonly address: string;
  /** The version in .terraform.lock.hcl. */
  readonly locked?: string;
  readonly constraints: ProviderConstraints;
  /** True for the reference that decides a root's version of the provider. */
  readonly decidesRoot?: boolean;
  /** Set if `required_providers` has no entry yet: the name that the new entry gets. */
  readonly addAs?: string;
  /** Finds the folders whose native locks must follow the pin. */
  readonly consumers: Consumers;
}

export type ModuleData = GitModuleData | OciModuleData | RegistryModuleData;

/** Where a module is installed, and so which native locks an update of it must suit. */
interface ModuleUse {
  readonly consumers: Consumers;
  /** False if an override file puts another source or version in its place. */
  readonly isEffective: boolean;
}

export type PinnedModuleData = ModuleData & ModuleUse;

export type Data = PinnedModuleData | ProviderData;

/** An entry of a root's or a Terragrunt unit's native lock that contradicts the configuration. */
export interface LockRepair {
  readonly kind: 'lock';
  readonly folder: string;
  /** `host/namespace/type`. */
  readonly address: string;
  /** The exact version that the configuration names. Without one, the entry follows the pin that `pin` chooses. */
  readonly version?: string;
}

/** Moves the entries of the `required_providers` blocks in the files `from` into the first block of the file `into`. */
export interface BlockMerge {
  readonly folder: string;
  readonly into: string;
  readonly from: readonly string[];
}

/** The merge of a folder with several blocks, and of each folder that shares one of them. */
export interface MergeRepair {
  readonly kind: 'merge';
  readonly merges: readonly BlockMerge[];
}

export type Repair = LockRepair | MergeRepair;
