// Whether the pins that `[[attest]]` covers are proved. It is loaded only where a rule is set.
import { remember } from '../../util/collections';
import type { Files } from '../../model/ecosystem';
import { PinnerError, type Problem, toProblems, throwIfAny } from '../../model/error';
import { ancestry, joinPath } from '../../util/paths';
import type { Finding } from '../../model/report';
import {
  type AttestationBundle,
  bundleFileName,
  keepVerified,
  verifyBundle,
  parseBundle,
  serializeBundle,
  showSubject,
  type Subject,
} from '../../attestation/bundle';
import { storeFolder } from '../../attestation/store';
import { type Attestation, type Demand, demandsIn, POLICY } from './required-attestations';
import type { PolicyScan } from './policy-scans';
import type { Draft } from '../write/draft';
import { findingAt, RUN_PIN, spotOfFound } from '../findings';
import type { Network } from '../resolve/network';
import type { PinOptions } from '../../model/options';
import { problemContext } from '../scan/scanner';
import { isUpdated } from '../resolve/update';

function stored(files: Files, path: string): AttestationBundle | undefined {
  const file = files.read(path);
  return file && parseBundle(file.text);
}

const refusal = ({ subject, holders }: Demand, faults: readonly string[], hint: string): Finding[] => {
  const message = `${showSubject(subject)} is not attested: ${faults.join('; ')}`;
  return faults.length === 0 ? [] : holders.map((found) => findingAt(found, { ...POLICY, message, hint }));
};

/** Verifies the stored dossiers. It asks no host, and believes no lock. `digests` are those of charts. */
export function verifyStored(
  files: Files,
  dockets: readonly PolicyScan[],
): Attestation & { digests: Map<string, string> } {
  const { findings, covered, demands } = demandsIn(dockets);
  const digests = new Map<string, string>();
  const refusals = demands.flatMap((demand) => {
    const { subject, path, keys, holders } = demand;
    const dossier = stored(files, path);
    if (dossier && 'version' in subject) for (const found of holders) digests.set(spotOfFound(found), dossier.digest);
    return refusal(demand, dossier ? verifyBundle(subject, dossier, keys) : [`${path} is missing or damaged`], RUN_PIN);
  });
  return { findings: [...findings, ...refusals], covered, digests };
}

/** A stored dossier that still proves the pin. A folder that has just become a project finds it in the one above. */
function reusable(
  files: Files,
  { subject, keys, holders }: Demand,
  options: PinOptions,
): AttestationBundle | undefined {
  const [{ project, ecosystem }] = holders;
  // A chart's version may have been pushed anew, which its pin does not show.
  const asked = holders.some(({ reference }) => reference.state === 'pinnable' && isUpdated(reference, options));
  if ('version' in subject && asked) return undefined;
  return ancestry(project)
    .flatMap((folder) => stored(files, joinPath(storeFolder(folder, ecosystem), bundleFileName(subject))) ?? [])
    .find((dossier) => verifyBundle(subject, dossier, keys).length === 0);
}

/** Drafts a verified dossier for each covered pin, asking a registry only where none is stored. Gives their paths. */
export async function renewStored(
  files: Files,
  dockets: readonly PolicyScan[],
  draft: Draft,
  network: Network,
  options: PinOptions,
): Promise<Attestation & { paths: string[] }> {
  const { findings, covered, demands } = demandsIn(dockets);
  const lookups = new Map<string, Promise<AttestationBundle>>();
  const fetch = (subject: Subject): Promise<AttestationBundle> =>
    remember(lookups, showSubject(subject), async () => {
      if (options.offline) {
        const message = `no stored attestation proves ${showSubject(subject)}, and the run is offline`;
        throw new PinnerError({ code: 'resolve', message, hint: 'run without --offline' });
      }
      const { fetchAttestations: gather } = await import('../../attestation/fetch');
      return network.ask(async (all) => gather(await all.oci(), subject));
    });
  const problems: Problem[] = [];
  const renew = async (demand: Demand): Promise<Finding[]> => {
    const { subject, keys, path, holders } = demand;
    try {
      const kept = reusable(files, demand, options);
      const dossier = kept ?? (await fetch(subject));
      const faults = kept ? [] : verifyBundle(subject, dossier, keys);
      const text = serializeBundle(subject, kept ?? keepVerified(dossier, keys));
      if (faults.length === 0 && files.read(path)?.text.replaceAll('\r\n', '\n') !== text) draft.write(path, text);
      return refusal(demand, faults, 'its publisher must run `cosign sign` and `cosign attest` on it with that key');
    } catch (error) {
      problems.push(...holders.flatMap((found) => toProblems(error, problemContext(found))));
      return [];
    }
  };
  const refusals = await Promise.all(demands.map(renew));
  throwIfAny(problems);
  return { findings: [...findings, ...refusals.flat()], covered, paths: demands.map(({ path }) => path) };
}
