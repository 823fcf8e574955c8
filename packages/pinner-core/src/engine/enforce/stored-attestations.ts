// Verifies the attestation bundles that a project stores. It is loaded only if `[[attest]]` is set.
import { type AttestationBundle, parseBundle, showSubject, verifyBundle } from '../../attestation/bundle';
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

export function readStoredBundle(files: Files, path: string): AttestationBundle | undefined {
  const file = files.read(path);
  return file && parseBundle(file.text);
}

/** If the pin's bundle failed to verify: a violation for each reference that holds the pin. */
export function toViolations(
  { subject, references }: RequiredAttestation,
  failures: readonly string[],
  remedy: Pick<FindingText, 'hint' | 'fixable'>,
): Violation[] {
  const message = `${showSubject(subject)} is not attested: ${failures.join('; ')}`;
  return failures.length === 0 ? [] : references.map((located) => attestViolation(located, { message, ...remedy }));
}

/** A reference is attested if a rule covers its pin, and it has no violation. */
export function toPolicyResult(requirements: AttestationRequirements, unverified: readonly Violation[]): PolicyResult {
  const violations = [...requirements.violations, ...unverified];
  const attested = new Set(requirements.required.flatMap(({ references }) => references.map(({ id }) => id)));
  for (const { siteId } of violations) attested.delete(siteId);
  return { violations, attested, problems: [] };
}

/** It checks each signature again, and takes nothing from the lock on trust. */
export function verifyStored(files: Files, scans: readonly PolicyScan[]): PolicyResult {
  const requirements = findRequiredAttestations(scans);
  const digests = new Map<string, string>();
  const unverified = requirements.required.flatMap((required) => {
    const { subject, path, keys, references } = required;
    const bundle = readStoredBundle(files, path);
    if (bundle && 'version' in subject) for (const { id } of references) digests.set(id, bundle.digest);
    const failures = bundle ? verifyBundle(subject, bundle, keys) : [`${path} is missing or damaged`];
    return toViolations(required, failures, FIXED_BY_PIN);
  });
  return { ...toPolicyResult(requirements, unverified), digests };
}
