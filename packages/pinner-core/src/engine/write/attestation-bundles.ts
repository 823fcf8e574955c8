// Fetches, verifies and drafts the bundle of each pin that `[[attest]]` covers. It is loaded only if a rule is set.
import {
  type AttestationBundle,
  bundleFileName,
  keepVerified,
  serializeBundle,
  showSubject,
  type Subject,
  verifyBundle,
} from '../../attestation/bundle';
import { storeFolder } from '../../attestation/store';
import { type Problem, resolveError, throwIfAny, toProblems } from '../../model/error';
import type { Files } from '../../model/files';
import { isPinnable, problemContext } from '../../model/located';
import type { PinOptions } from '../../model/options';
import type { Violation } from '../../policy/rules';
import { remember } from '../../util/collections';
import { ancestry, joinPath } from '../../util/paths';
import type { PolicyResult } from '../enforce';
import type { PolicyScan } from '../enforce/policy-scans';
import { findRequiredAttestations, type RequiredAttestation } from '../enforce/required-attestations';
import { readStoredBundle, toPolicyResult, toViolations } from '../enforce/stored-attestations';
import type { Network } from '../resolve/network';
import { isUpdated } from '../resolve/update';
import type { Draft } from './draft';

const ASK_PUBLISHER = { hint: 'its publisher must run `cosign sign` and `cosign attest` on it with that key' };

/** A stored bundle that still verifies. A folder that has just become a project finds it in the project above. */
function findReusableBundle(
  files: Files,
  { subject, keys, references }: RequiredAttestation,
  options: PinOptions,
): AttestationBundle | undefined {
  const [{ project, ecosystem }] = references;
  // A chart version can be pushed again with other content, and its pin would not show that. So an update refetches.
  if ('version' in subject && references.filter(isPinnable).some((each) => isUpdated(each, options))) return undefined;
  return ancestry(project)
    .flatMap(
      (folder) => readStoredBundle(files, joinPath(storeFolder(folder, ecosystem), bundleFileName(subject))) ?? [],
    )
    .find((bundle) => verifyBundle(subject, bundle, keys).length === 0);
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
  const requirements = findRequiredAttestations(scans);
  const fetched = new Map<string, Promise<AttestationBundle>>();
  const fetchBundle = (subject: Subject): Promise<AttestationBundle> =>
    remember(fetched, showSubject(subject), async () => {
      if (options.offline) {
        const message = `no stored attestation proves ${showSubject(subject)}, and the run is offline`;
        throw resolveError(message, 'run without --offline');
      }
      const { fetchAttestations } = await import('../../attestation/fetch');
      return network.ask(async (lookups) => fetchAttestations(await lookups.oci(), subject));
    });
  const problems: Problem[] = [];
  const draftBundle = async (required: RequiredAttestation): Promise<Violation[]> => {
    const { subject, keys, path, references } = required;
    try {
      const reused = findReusableBundle(files, required, options);
      const bundle = reused ?? (await fetchBundle(subject));
      const failures = reused ? [] : verifyBundle(subject, bundle, keys);
      const text = serializeBundle(subject, reused ?? keepVerified(bundle, keys));
      if (failures.length === 0 && files.read(path)?.text.replaceAll('\r\n', '\n') !== text) draft.write(path, text);
      return toViolations(required, failures, ASK_PUBLISHER);
    } catch (error) {
      problems.push(...references.flatMap((located) => toProblems(error, problemContext(located))));
      return [];
    }
  };
  const required = requirements.required.filter(({ references }) => references.some(({ id }) => !left.has(id)));
  const violations = requirements.violations.filter(({ siteId }) => !left.has(siteId));
  const unverified = await Promise.all(required.map(draftBundle));
  throwIfAny(problems);
  return {
    result: toPolicyResult({ required, violations }, unverified.flat()),
    paths: requirements.required.map(({ path }) => path),
  };
}
