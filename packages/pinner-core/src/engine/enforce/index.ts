// Applies `[sources]` and `[[attest]]` to a scan.
import { uniqueBy } from '../../util/collections';
import { type Problem, toProblems } from '../../model/error';
import type { Finding, Report } from '../../model/report';
import { BUNDLE_FILE_NAMES, storeFolder } from '../../attestation/store';
import { refusedSources } from '../../policy/sources';
import { type PolicyScan, scanForPolicy } from './policy-scans';
import type { Draft } from '../write/draft';
import { mergeReports, spotOf } from '../findings';
import type { Network } from '../resolve/network';
import type { PinOptions } from '../../model/options';
import type { Scan } from '../scan/scanner';
import { type Session, createSession } from '../scan/session';

type Scanned = Pick<Scan, 'references' | 'sources'>;

export interface PolicyResult {
  readonly findings: readonly Finding[];
  readonly problems: readonly Problem[];
  /** The spots of the references that `[[attest]]` covers. */
  readonly covered?: readonly string[];
  /** By spot, the digest that was attested for a pin that is a version. */
  readonly digests?: ReadonlyMap<string, string>;
}

/** What both the working tree and the base refuse is told once. */
const distinct = (findings: readonly Finding[]): Finding[] =>
  uniqueBy(findings, (finding) => `${spotOf(finding)} ${finding.setting}`);

const attests = ({ workspace, bases }: Session): boolean =>
  [workspace, ...bases].some(({ settings }) => settings.config.attest.length > 0);

const screened = (dockets: readonly PolicyScan[]): PolicyResult => ({
  findings: distinct(dockets.flatMap(({ rules, sources }) => refusedSources(rules, sources))),
  problems: dockets.flatMap(({ problems }) => problems),
});

/** The sources in scope that are refused whatever their pin, and so must not be contacted. */
export const screenSources = async (session: Session, scan: Scanned): Promise<PolicyResult> =>
  screened(await scanForPolicy(session, scan));

/** All that policy says of a scan of some projects, or of all in scope. It asks no host. */
export async function applyPolicy(session: Session, scan: Scanned, projects?: Iterable<string>): Promise<PolicyResult> {
  const dockets = await scanForPolicy(session, scan, projects);
  const ruling = screened(dockets);
  if (!attests(session)) return ruling;
  try {
    const verified = (await import('./attestations')).verifyStored(session.workspace.files, dockets);
    return { ...ruling, ...verified, findings: distinct([...ruling.findings, ...verified.findings]) };
  } catch (error) {
    return { ...ruling, problems: [...ruling.problems, ...toProblems(error)] };
  }
}

/** Drafts the attestations that the planned tree needs, and the removal of those that it does not. */
export async function draftAttestations(
  session: Session,
  { scan, draft }: { readonly scan: Scan; readonly draft: Draft },
  network: Network,
  options: PinOptions,
): Promise<PolicyResult> {
  const { workspace, scope, scanner, bases } = session;
  const planned = attests(session) && createSession(await workspace.withTexts(new Map(draft.texts)), options, bases);
  const dockets = planned && (await scanForPolicy(planned, scan));
  const renewed = dockets
    ? await (await import('./attestations')).renewStored(workspace.files, dockets, draft, network, options)
    : undefined;
  const needed = new Set(renewed?.paths);
  for (const project of [...scope.projects].filter((each) => scope.covers(each))) {
    const stored = scanner.ecosystems.flatMap(({ name }) =>
      workspace.files.list(storeFolder(project, name), BUNDLE_FILE_NAMES),
    );
    for (const path of stored) if (!needed.has(path)) draft.remove(path);
  }
  return { findings: distinct(renewed?.findings ?? []), problems: [], covered: renewed?.covered };
}

/** Adds a ruling's findings to a report, and marks what is attested. */
export function withRuling(report: Report, { findings, covered }: PolicyResult): Report {
  const attested = new Set(covered);
  for (const finding of findings) if (finding.setting === 'attest') attested.delete(spotOf(finding));
  const references = report.references.map((row) =>
    attested.size > 0 && row.status === 'pinned' && attested.has(spotOf(row))
      ? { ...row, status: 'attested' as const }
      : row,
  );
  return mergeReports([{ ...report, references }, { findings }]);
}
