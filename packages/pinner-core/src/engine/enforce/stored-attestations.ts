// Verifies the attestation bundles that a project stores. It is loaded only if `[[attest]]` is set.
import { type AttestationBundle, parseBundle } from '../../attestation/bundle';
import { showSubject } from '../../attestation/subject';
import { checkTag, type Verdict, verifyBundle } from '../../attestation/verify';
import type { Files } from '../../model/files';
import { type FindingText, FIXED_BY_PIN } from '../../model/finding';
import type { Violation } from '../../policy/rules';
import type { PolicyResult } from '.';
import type { PolicyScan } from './policy-scans';
import {
  type AttestationRequirements,
  attestViolation,
  findRequiredAttestations,
  type RequiredAttestation,
} from './required-attestations';

const WRONG_TAG = { hint: 'find out who made or moved that tag, and take one that the ledger records' };

export function readStoredBundle(files: Files, path: string): AttestationBundle | undefined {
  const file = files.read(path);
  return file && parseBundle(file.text);
}

/** A violation for each place that deploys the pin, if the pin is not attested or the place has a wrong tag for it. */
export function toViolations(
  { subject, holders, project }: RequiredAttestation,
  verdict: Verdict,
  remedy: Pick<FindingText, 'hint' | 'fixable'>,
): Violation[] {
  const isVerified = verdict.failures.length === 0;
  return holders.flatMap((holder) => {
    const failures = isVerified ? checkTag(holder.label, verdict) : verdict.failures;
    if (failures.length === 0) return [];
    const advice = holder.located
      ? remedy
      : { hint: `run \`pinner pin\` for the project in ${project}, which holds the ref` };
    const message = `${showSubject(subject)} is not attested: ${failures.join('; ')}`;
    return attestViolation(holder, { message, ...(isVerified ? WRONG_TAG : advice) });
  });
}

/** A reference is attested if a rule covers its pin, and it has no violation. */
export function toPolicyResult(requirements: AttestationRequirements, unverified: readonly Violation[]): PolicyResult {
  const violations = [...requirements.violations, ...unverified];
  const attested = new Set(requirements.required.flatMap(({ holders }) => holders.map(({ id }) => id)));
  for (const { siteId } of violations) attested.delete(siteId);
  return { violations, attested, required: requirements.required, problems: [] };
}

/** It checks each signature again, and takes nothing from the lock on trust. */
export async function verifyStored(files: Files, scans: readonly PolicyScan[]): Promise<PolicyResult> {
  const requirements = await findRequiredAttestations(scans);
  const digests = new Map<string, string | undefined>();
  const unverified = requirements.required.flatMap((required) => {
    const { subject, path, holders } = required;
    const bundle = readStoredBundle(files, path);
    if (bundle && subject.kind === 'chart') for (const { id } of holders) digests.set(id, bundle.digest);
    const verdict = bundle
      ? verifyBundle(subject, bundle, required.requirements)
      : { failures: [`${path} is missing or damaged`], envelopes: [], releases: [] };
    return toViolations(required, verdict, FIXED_BY_PIN);
  });
  return { ...toPolicyResult(requirements, unverified), digests };
}
