// Fetches, verifies and drafts the bundle of each pin that `[[attest]]` covers. It is loaded only if a rule is set.
import { type AttestationBundle, serializeBundle } from '../../attestation/bundle';
import { showSubject } from '../../attestation/subject';
import { checkTag, verifyBundle } from '../../attestation/verify';
import { type Problem, resolveError, throwIfAny, toProblems } from '../../model/error';
import type { Files } from '../../model/files';
import { isPinnable, problemContext } from '../../model/located';
import type { PinOptions } from '../../model/options';
import type { Violation } from '../../policy/rules';
import { remember } from '../../util/collections';
import { ancestry } from '../../util/paths';
import type { PolicyResult } from '../enforce';
import type { PolicyScan } from '../enforce/policy-scans';
import { findRequiredAttestations, type RequiredAttestation, toBundlePath } from '../enforce/required-attestations';
import { readStoredBundle, toPolicyResult, toViolations } from '../enforce/stored-attestations';
import type { Network } from '../resolve/network';
import { isUpdated } from '../resolve/update';
import type { Draft } from './draft';

const ASK_TO_SIGN = { hint: 'its publisher must run `cosign sign` and `cosign attest` on it as the rule demands' };
const ASK_TO_PUBLISH = { hint: 'take a version that its publisher has released with `pinner publish`, under that key' };

const hasLedger = ({ requirements }: RequiredAttestation): boolean =>
  requirements.some(({ ledger }) => ledger !== undefined);

/** A stored bundle that still verifies. A folder that has just become a project finds it in the project above. */
function findReusableBundle(
  files: Files,
  required: RequiredAttestation,
  options: PinOptions,
): AttestationBundle | undefined {
  const { project, ecosystem, subject, requirements, holders } = required;
  // A version can be pushed again with other content, and a ledger can lose a line. No pin shows that, so an update asks.
  const isUpdate = holders.some(({ located }) => located && isPinnable(located) && isUpdated(located, options));
  if (isUpdate && (subject.kind === 'chart' || (hasLedger(required) && !options.offline))) return undefined;
  return ancestry(project)
    .flatMap((folder) => readStoredBundle(files, toBundlePath(folder, ecosystem, subject)) ?? [])
    .find((bundle) => {
      const verdict = verifyBundle(subject, bundle, requirements);
      // The same commit may have been released again since, under the version that a tag names.
      const hasOtherTag = !options.offline && holders.some(({ label }) => checkTag(label, verdict).length > 0);
      return verdict.failures.length === 0 && !hasOtherTag;
    });
}

/**
 * Asks a registry only for the bundles that are not stored. `left` has the ids of the references that the run leaves as
 * they are, which it does not judge. `paths` are those of all the required bundles.
 */
export async function draftBundles(
  files: Files,
  scans: readonly PolicyScan[],
  left: ReadonlySet<string>,
  draft: Draft,
  network: Network,
  options: PinOptions,
): Promise<{ result: PolicyResult; paths: string[] }> {
  const all = await findRequiredAttestations(scans);
  const fetched = new Map<string, Promise<AttestationBundle>>();
  const fetchBundle = ({ subject, requirements }: RequiredAttestation): Promise<AttestationBundle> =>
    remember(fetched, JSON.stringify([subject, requirements.map(({ ledger }) => ledger)]), async () => {
      if (options.offline) {
        const message = `no stored attestation proves ${showSubject(subject)}, and the run is offline`;
        throw resolveError(message, 'run without --offline');
      }
      const { fetchAttestations } = await import('../../attestation/fetch');
      return network.ask((lookups) => fetchAttestations(lookups, subject, requirements));
    });
  const problems: Problem[] = [];
  const draftBundle = async (required: RequiredAttestation): Promise<Violation[]> => {
    const { subject, requirements, path, holders } = required;
    try {
      const reused = findReusableBundle(files, required, options);
      const bundle = reused ?? (await fetchBundle(required));
      const verdict = verifyBundle(subject, bundle, requirements);
      const { failures, envelopes, releases } = verdict;
      const text = serializeBundle(
        subject,
        reused ?? { ...bundle, envelopes, releases: releases.length > 0 ? releases : undefined },
      );
      if (failures.length === 0 && files.read(path)?.text.replaceAll('\r\n', '\n') !== text) draft.write(path, text);
      return toViolations(required, verdict, hasLedger(required) ? ASK_TO_PUBLISH : ASK_TO_SIGN);
    } catch (error) {
      problems.push(...holders.flatMap(({ located }) => (located ? toProblems(error, problemContext(located)) : [])));
      return [];
    }
  };
  const required = all.required.filter(({ holders }) => holders.some(({ id, located }) => located && !left.has(id)));
  const violations = all.violations.filter(({ siteId }) => !left.has(siteId));
  const unverified = await Promise.all(required.map(draftBundle));
  throwIfAny(problems);
  return {
    result: toPolicyResult({ required, violations }, unverified.flat()),
    paths: all.required.map(({ path }) => path),
  };
}
