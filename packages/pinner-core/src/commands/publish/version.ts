// Chooses the version of a release, from the commits and from the change to the module's interface.
import compare from 'semver/functions/compare';
import increment from 'semver/functions/inc';
import { type ModuleRelease, showRelease } from '../../attestation/ledger';
import { PinnerError } from '../../model/error';
import { type Bump, BUMPS, type Change } from '../../model/module-format';

export const FIRST_VERSION = '1.0.0';

export interface CommitMessage {
  readonly id: string;
  readonly message: string;
}

/** Reads a commit as https://www.conventionalcommits.org describes it. */
export function toCommitChange({ id, message }: CommitMessage): Change {
  const [subject = ''] = message.split(/\r?\n/);
  const [, type, mark] = /^(\w+)(?:\([^)]*\))?(!)?: /.exec(subject) ?? [];
  const isBreaking = mark !== undefined || /^BREAKING[ -]CHANGE: /m.test(message);
  const bump = isBreaking ? 'major' : type?.toLowerCase() === 'feat' ? 'minor' : 'patch';
  return { bump, reason: `${id.slice(0, 7)} ${subject}` };
}

/** The largest bump of some changes, with the reasons of those that ask for it. */
export function findLargestBump(changes: readonly Change[]): { bump: Bump; reasons: string[] } {
  const bump = BUMPS.findLast((each) => changes.some((change) => change.bump === each)) ?? 'patch';
  return { bump, reasons: changes.filter((change) => change.bump === bump).map(({ reason }) => reason) };
}

export const bumpVersion = (version: string, bump: Bump): string => increment(version, bump) ?? version;

/** Throws unless a version that the user chose follows the last release, by at least the bump that the interface needs. */
export function assertVersionFits(version: string, last: ModuleRelease, interfaceChanges: readonly Change[]): void {
  const { bump, reasons } = findLargestBump(interfaceChanges);
  const least = bumpVersion(last.version, bump);
  // A prerelease of the least version will do.
  if (compare(version, last.version) > 0 && compare(version.replace(/-.*/, ''), least) >= 0) return;
  const message =
    reasons.length > 0
      ? `${version} is too small a bump from ${showRelease(last)}: the change is ${bump}, since it ${reasons.join(', ')}`
      : `${version} does not follow ${showRelease(last)}`;
  throw new PinnerError({ code: 'usage', message, hint: `release it as ${least} or higher` });
}
