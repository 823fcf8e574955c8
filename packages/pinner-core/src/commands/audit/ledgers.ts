// `audit --verify` for modules that a ledger attests: asks the ledger and the registry again.
import { fetchAttestations } from '../../attestation/fetch';
import { showSubject } from '../../attestation/subject';
import { verifyBundle } from '../../attestation/verify';
import type { RequiredAttestation } from '../../engine/enforce/required-attestations';
import type { Lookups } from '../../model/ports';

/** Says what is wrong if the ledger has lost or changed a line, or a registry serves other bytes for the version. */
export async function findWithdrawn(
  attestations: readonly RequiredAttestation[],
  lookups: Lookups,
): Promise<string | undefined> {
  for (const { subject, requirements } of attestations) {
    const { failures } = verifyBundle(subject, await fetchAttestations(lookups, subject, requirements), requirements);
    if (failures.length > 0) return `${showSubject(subject)} is no longer attested: ${failures.join('; ')}`;
  }
  return undefined;
}
