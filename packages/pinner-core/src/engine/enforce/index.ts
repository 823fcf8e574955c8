// Applies `[sources]`, `[[attest]]` and the rules for checksums to a scan. Nothing in this folder contacts a host.
import { type Problem, toProblems } from '../../model/error';
import type { Finding } from '../../model/report';
import { judgesNestedSources, type Violation } from '../../policy/rules';
import { checkSources } from '../../policy/sources';
import { uniqueBy } from '../../util/collections';
import type { Session } from '../scan/session';
import { type PolicyInput, type PolicyScan, scanForPolicy } from './policy-scans';
import type { RequiredAttestation } from './required-attestations';

export interface PolicyResult {
  readonly violations: readonly Violation[];
  readonly problems: readonly Problem[];
  /** The ids of the references that `[[attest]]` covers and whose attestations verify. */
  readonly attested?: ReadonlySet<string>;
  /** For a chart's version, the digest that was attested, by the reference's id. */
  readonly digests?: ReadonlyMap<string, string | undefined>;
  /** The pins that `[[attest]]` covers. */
  readonly required?: readonly RequiredAttestation[];
}

/** A site that breaks both the working tree's rule and the base commit's is reported once. */
export const policyFindings = ({ violations }: Pick<PolicyResult, 'violations'>): Finding[] =>
  uniqueBy(violations, ({ siteId, finding }) => `${siteId} ${finding.setting}`).map(({ finding }) => finding);

export const requiresAttestations = ({ workspace, bases }: Session): boolean =>
  [workspace, ...bases].some(({ settings }) => settings.config.attest.length > 0);

const checkAllSources = (scans: readonly PolicyScan[]): PolicyResult => ({
  violations: scans.flatMap(({ rules, sources }) => checkSources(rules, sources)),
  problems: scans.flatMap(({ problems }) => problems),
});

/** Finds the sources that are refused whatever their pin. `pin` calls it first, since they must not be contacted. */
export const screenSources = async (session: Session, scan: PolicyInput): Promise<PolicyResult> =>
  checkAllSources(await scanForPolicy(session, scan));

/** Checks the sources, the checksums and the stored attestations. `scan` is of `projects`, which by default are all in scope. */
export async function applyPolicy(
  session: Session,
  scan: PolicyInput,
  projects?: Iterable<string>,
): Promise<PolicyResult> {
  const scans = await scanForPolicy(session, scan, projects);
  const { violations, problems } = checkAllSources(scans);
  const requiresChecksums = scans.some(({ references }) => references.some(({ reference }) => reference.checksums));
  try {
    const checksums = requiresChecksums ? await (await import('./checksums')).checkChecksums(session, scans) : [];
    const nested = scans.some(({ rules }) => judgesNestedSources(rules.settings.config))
      ? (await import('./nested-sources')).checkRecordedSources(session, scans)
      : [];
    const verified = requiresAttestations(session)
      ? await (await import('./stored-attestations')).verifyStored(session.workspace.files, scans)
      : undefined;
    return {
      ...verified,
      violations: [...violations, ...checksums, ...nested, ...(verified?.violations ?? [])],
      problems,
    };
  } catch (error) {
    return { violations, problems: [...problems, ...toProblems(error)] };
  }
}
