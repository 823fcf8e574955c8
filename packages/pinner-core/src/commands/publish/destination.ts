import { type ModuleRelease, showRelease } from '../../attestation/ledger';
import { PinnerError } from '../../model/error';
import type { Bundles } from './origin';

/** A release, with what a destination needs to deliver it. Both are read or built only if it asks. */
export interface Delivery {
  readonly release: ModuleRelease;
  archive(): Promise<Uint8Array>;
  bundles(): Promise<Bundles>;
}

/** A registry that gets a copy of each release, once the ledger records it. */
export interface Destination {
  /** If false, only a module's last release is delivered again, so that one deleted on purpose stays deleted. */
  readonly restoresOlderReleases: boolean;
  /** Where the release is, or will be. */
  locate(release: ModuleRelease): string;
  /** `taken` means that the version is there with other content. */
  inspect(delivery: Delivery): Promise<'missing' | 'complete' | 'taken'>;
  /** Rejects if `deliver` would be refused, and leaves nothing that can be installed. */
  prepare(delivery: Delivery): Promise<void>;
  /** It can be repeated, and the version appears in its last step. */
  deliver(delivery: Delivery): Promise<void>;
}

export const versionTakenError = (release: ModuleRelease, place: string): PinnerError =>
  new PinnerError({
    code: 'write',
    message: `${place} exists and is not ${showRelease(release)} as committed, and a version is never overwritten`,
    hint: `remove it if nobody uses it, or choose another version with \`pinner publish ${release.module} --to VERSION\``,
  });
