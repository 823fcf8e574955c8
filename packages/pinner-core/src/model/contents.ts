// What is behind a pin: its files, and what those pull in. `pinning.deep` records it in the lock.
import type { SourceKind } from './config';
import type { Coordinates } from './coordinates';
import type { GitOrigin } from './ports/git';
import type { Source } from './reference';
import type { ResolveContext } from './target';

/** The key of a lock entry's `metadata` that holds its `Contents`. */
export const CONTENTS_KEY = 'contents';

/** What identifies the files of a module, a chart or an action. */
export interface Checksum {
  /** `h1:…` for the files of a module's archive. `sha256:…` for a chart's archive, or for an image. */
  readonly digest?: string;
  /** `init` leaves out dotfiles when it copies a package for a second call. Absent if the package has none. */
  readonly digestWithoutDotfiles?: string;
  /** For files that come from git. */
  readonly commit?: string;
}

export interface Contents extends Checksum {
  /** `Target.inspectedPaths`, unless that is only the package's top folder. */
  readonly paths?: readonly string[];
  /** Why pinner could not read what this pulls in. */
  readonly unread?: string;
  readonly uses?: readonly RecordedUse[];
}

/** Something that a module or an action pulls in. */
export interface RecordedUse extends Contents {
  /** For a module, the labels of the calls that lead to it, joined by dots as in modules.json. */
  readonly name: string;
  readonly kind: SourceKind;
  /** As in `Source`. */
  readonly names: readonly string[];
  readonly requested: string;
  /** True if the request may mean something else tomorrow. */
  readonly floats?: boolean;
  /** The version of a registry's module, or the most exact tag of an action. */
  readonly resolved?: string;
  readonly purl?: string;
}

/** One level of `Contents`, as a download shows it. */
export interface Inspection extends Checksum, Pick<RecordedUse, 'unread' | 'resolved'> {
  readonly origin?: GitOrigin;
  readonly uses: readonly Use[];
}

export interface Use extends Pick<RecordedUse, 'name' | 'requested' | 'floats' | 'unread'> {
  readonly source: Source;
  readonly coordinates?: Coordinates;
  /** Absent if there is nothing to download. Uses with the same `key` have the same result. */
  readonly download?: { readonly key: string; inspect(context: ResolveContext): Promise<Inspection> };
}

/** A use, after the uses that lead to it. */
export interface Chain {
  readonly above: readonly RecordedUse[];
  readonly use: RecordedUse;
}

/** Every use at any depth, each before those that it pulls in. */
export const listChains = ({ uses = [] }: Contents, above: readonly RecordedUse[] = []): Chain[] =>
  uses.flatMap((use) => [{ above, use }, ...listChains(use, [...above, use])]);

const SHORT_COMMIT_LENGTH = 12;

export const shortenCommit = (text: string): string =>
  /^[0-9a-f]{40}$/.test(text) ? text.slice(0, SHORT_COMMIT_LENGTH) : text;

/** The version of a registry's module, and otherwise the commit or digest. */
export const showResolved = ({ kind, resolved, commit, digest }: RecordedUse): string =>
  (kind === 'modules' ? resolved : undefined) ?? shortenCommit(commit ?? digest ?? '');

export function showUse({
  name,
  names: [source],
  requested,
}: Pick<RecordedUse, 'name' | 'names' | 'requested'>): string {
  const address = source === undefined || source.endsWith(name) ? '' : ` (${source})`;
  return `${name}${address} ${shortenCommit(requested)}`.trimEnd();
}

/** For example `vpc (registry.terraform.io/fernlab/vpc/aws) 2.0.0 > label (…) ~> 1.0`. */
export const showChain = ({ above, use }: Chain): string => [...above, use].map(showUse).join(' > ');

/** What the lock has for a use. It says "recorded", since pinner cannot make a tool choose a nested version. */
export function showRecord(use: RecordedUse): string {
  const resolved = showResolved(use);
  return [resolved && `recorded ${resolved}`, use.unread && `not read: ${use.unread}`].filter(Boolean).join('; ');
}

export const showFloating = (chain: Chain): string => `${showChain(chain)}: ${showRecord(chain.use)}`;
