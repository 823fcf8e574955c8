import type { Inspection } from './contents';
import type { Lookups } from './ports';
import type { GitOrigin } from './ports/git';
import type { Pin, Reference, Source } from './reference';
import type { ReleaseDate } from './release';
import type { ContentReview, PinUpdate } from './review';

/** Whether `min_age` lets a pin move to another. Ask from the newest candidate down: the run reports each refusal. */
export type AgeTest = (candidate: Pin) => Promise<boolean>;

/** How the current run resolves one reference. */
export interface Resolution {
  /** The request that the run will pass to the reference's `Target.resolve`. Absent if it needs no lookup. */
  readonly request?: string;
  /** As in `ResolveContext`. */
  readonly isOldEnough?: AgeTest;
  /** The pin that the reference has or gets; undefined if it is exempt. It waits for the lookup, if any. */
  pin(): Promise<Pin | undefined>;
}

export interface ResolveContext {
  readonly lookups: Lookups;
  /** Set if `min_age` applies. A target with several candidates takes the best that passes; the engine tests the result. */
  readonly isOldEnough?: AgeTest;
  /** Says why `[sources]` refuses a source. Ask before contacting one that a download names, and no file does. */
  findRefusal(source: Source): string | undefined;
  /** For a target that depends on other references of its ecosystem, as a provider does on the modules that need it. */
  resolution(reference: Reference): Resolution;
}

/** What a reference points at, and how to ask for it. `targets/` has those that several ecosystems use. */
export interface Target {
  /** Identifies the source in the lock's `metadata`. A change to it is drift. It never holds a secret. */
  readonly address: Readonly<Record<string, string>>;
  /** What the lock records as the origin of a pin that `resolve` found. */
  readonly evidence: 'registry' | 'tool';
  /** True if other references limit the pin. Another file's lock entry for the same request is then not reused. */
  readonly dependsOnOtherReferences?: boolean;
  /** Those references. Under `--keep-going`, a pin is not written if one that limits it has failed. */
  listLimitingReferences?(): readonly Reference[];
  /** Reads an untrusted value, from a lock, a resolve map or a registry, as a pin for `requested`. */
  parsePin(value: string, requested: string): Pin | undefined;
  satisfies(pin: Pin, requested: string): boolean;
  resolve(requested: string, context: ResolveContext): Promise<Pin>;
  /** Rejects if `pin` no longer works with the references that this run changes. An online update calls it. */
  assertCompatible?(pin: Pin, context: ResolveContext): Promise<void>;
  /** The request that names exactly `version`: a version, a tag or a ref. */
  retarget(requested: string, version: string): string;
  /** For a target whose versions are tags or refs: the one that a request follows. */
  followedTag?(requested: string): string | undefined;
  /** For a target whose pins have labels: `pin.label` if that points at the pin now, or else the best tag that does. */
  findLabel?(pin: Pin, context: ResolveContext): Promise<string | undefined>;
  /** The newest version or tag of the request's family, even if it is outside the request's range. */
  newest(requested: string, context: ResolveContext): Promise<string | undefined>;
  /** Says what is wrong if the pin is gone, or its tag has moved. */
  verify(pin: Pin, requested: string, context: ResolveContext): Promise<string | undefined>;
  /** Orders two pins by the ecosystem's own rules. Without it, the numbers in their tags decide. */
  compare?(a: Pin, b: Pin): number;
  /** Undefined if the source gives no date. */
  findDate(pin: Pin, context: ResolveContext): Promise<ReleaseDate | undefined>;
  /** The commit that a pin's files come from, if they come from git. */
  findOrigin?(pin: Pin, context: ResolveContext): Promise<GitOrigin | undefined>;
  /** For a module or a chart: compares the files of two releases. */
  review?(move: PinUpdate, context: ResolveContext): Promise<ContentReview>;
  /** For a module, a chart or an action: what `pinning.deep` records. */
  inspect?(pin: Pin, context: ResolveContext): Promise<Inspection>;
  /** The folders of the package that `inspect` starts from, where `address` does not say. */
  readonly inspectedPaths?: readonly string[];
}
