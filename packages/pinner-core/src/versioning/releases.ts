// The one place that decides which releases of a registry's version list may be chosen.
import type { Release } from '../model/release';
import { type Dialect, findHighest } from './dialect';

export interface Eligibility {
  /** Set where another line already names the exact version, which is how a yanked release is still installed. */
  readonly allowYanked?: boolean;
  /** Rules out the releases published after this time. A release without a date stays eligible. */
  readonly publishedBy?: Date;
}

export function isEligible({ yanked, publishedAt }: Release, { allowYanked, publishedBy }: Eligibility = {}): boolean {
  if (yanked && !allowYanked) return false;
  return !(publishedAt && publishedBy && publishedAt > publishedBy);
}

export const listVersions = (releases: readonly Release[]): string[] => releases.map(({ version }) => version);

export const eligibleVersions = (releases: readonly Release[], eligibility?: Eligibility): string[] =>
  listVersions(releases.filter((release) => isEligible(release, eligibility)));

/** The highest eligible version that satisfies the constraint. The empty constraint takes any stable release. */
export const findHighestEligible = (
  dialect: Dialect,
  releases: readonly Release[],
  constraint: string,
): string | undefined => findHighest(dialect, eligibleVersions(releases), constraint);
