import type { Lookups } from '../model/ports';
import type { TerraformLookup } from '../model/ports/terraform';
import { unique } from '../util/collections';
import { toDigest } from '../util/digest';
import type { AttestationBundle } from './bundle';
import { fetchRecorded } from './fetch-ledger';
import { fetchAttached, fetchAttachedToChart } from './fetch-oci';
import type { Subject } from './subject';
import type { Requirement } from './verify';

/** The digest of the archive that a module registry serves. If it serves none, the address that it gives instead. */
async function hashRegistryArchive(terraform: TerraformLookup, address: string, version: string): Promise<string> {
  const location = await terraform.moduleLocation(address, version);
  if (!/^https?:\/\//.test(location)) return location;
  const answer = await terraform.download(location.replace(/(?<=[?&])checksum=[^&]*/, ''), address);
  return typeof answer === 'string' ? answer : toDigest(answer);
}

async function fetchFromRegistry(
  lookups: Lookups,
  subject: Subject,
  needsAttached: boolean,
): Promise<AttestationBundle> {
  const { repository } = subject;
  switch (subject.kind) {
    case 'git':
      return { envelopes: [] };
    case 'registry':
      return {
        digest: await hashRegistryArchive(await lookups.terraform(), repository, subject.version),
        envelopes: [],
      };
    case 'chart':
      return fetchAttachedToChart(await lookups.oci(), repository, subject.version);
    case 'digest':
      return needsAttached
        ? fetchAttached(await lookups.oci(), repository, subject.digest)
        : { digest: subject.digest, envelopes: [] };
  }
}

/** Everything that the registry and the ledgers offer for a subject, not yet verified. */
export async function fetchAttestations(
  lookups: Lookups,
  subject: Subject,
  required: readonly Requirement[],
): Promise<AttestationBundle> {
  const ledgers = unique(required.map(({ ledger }) => ledger));
  const [served, ...recorded] = await Promise.all([
    fetchFromRegistry(lookups, subject, ledgers.includes(undefined)),
    ...ledgers.filter((url) => url !== undefined).map(async (url) => fetchRecorded(await lookups.git(), url, subject)),
  ]);
  return {
    ...served,
    releases: recorded.flatMap(({ releases = [] }) => releases),
    envelopes: [served, ...recorded].flatMap(({ envelopes }) => envelopes),
  };
}
