import { lockPath } from '../lock/store';
import type { Match } from '../lock/match';
import type { LocatedReference } from '../model/located';
import { isWithin, joinPath } from '../util/paths';
import type { Report, ReportedReference } from '../model/report';
import { workingRules } from '../policy/rules';
import { allowingPattern, matchingAttestRules } from '../policy/sources';
import { driftFindings, reportScan, mergeReports, toReportedReference, spotOf } from '../engine/findings';
import { isNamed } from '../engine/scan/reference-name';
import type { Options } from '../model/options';
import { applyPolicy, withRuling } from '../engine/enforce';
import { openSession, type Session } from '../engine/scan/session';
import { scanWithLocks } from '../engine/scan/scan-with-locks';

export interface ExplainedReference extends ReportedReference {
  /** Where it is fetched from. */
  readonly source?: string;
  /** The tag or branch that a commit or digest stands for. */
  readonly ref?: string;
  /** The lock that records it. */
  readonly lock?: string;
  /** The rules that gave it its status. */
  readonly rules: readonly string[];
}

export interface Explanation extends Report {
  readonly references: readonly ExplainedReference[];
}

const RULES: Readonly<Partial<Record<ReportedReference['status'], string>>> = {
  pinned: 'an exact version, commit or digest stays as written',
  floating: 'a range, tag or branch that nothing exempts must be pinned',
};

function explained(
  { workspace }: Session,
  found: LocatedReference,
  match: Match | undefined,
  attested: ReadonlySet<string>,
): ExplainedReference {
  const { reference } = found;
  const row = toReportedReference(found, match);
  const { source } = reference;
  const { config, settings, files } = workspace;
  const allowedBy = source && allowingPattern(config.sources[source.kind] ?? [], source);
  const covering = source ? matchingAttestRules(workingRules(settings, files), source) : [];
  const rules = [
    row.reason ?? RULES[row.status],
    allowedBy && `sources.${source.kind} allows it by "${allowedBy}"`,
    ...covering.map((index) => `attest demands a signature and SLSA provenance by ${config.attest[index]?.key}`),
  ];
  return {
    ...row,
    status: attested.has(spotOf(row)) ? 'attested' : row.status,
    source: source?.names[0],
    ref: reference.state === 'pinnable' ? reference.pin?.label : undefined,
    lock: match?.entry && lockPath(found.project),
    rules: rules.flatMap((rule) => rule ?? []),
  };
}

/** Tells all about the references of one name or source, or in one file or folder. */
export async function explain(nameOrPath: string, options: Options = {}): Promise<Explanation> {
  const session = await openSession(options);
  const { scan, matches } = await scanWithLocks(session, { lenient: true });
  const paths = [joinPath(session.workspace.location.start, nameOrPath), joinPath(nameOrPath)];
  const references = scan.references.filter(
    ({ reference }) => isNamed(reference, nameOrPath) || paths.some((path) => isWithin(path, reference.path)),
  );
  const isChosen = (site: { path: string; line: number; name?: string }): boolean =>
    references.some(
      ({ place, reference }) => place.path === site.path && place.line === site.line && reference.name === site.name,
    );
  const judged = mergeReports([reportScan(session, scan, matches), { findings: driftFindings(matches) }]);
  const report = withRuling(judged, await applyPolicy(session, scan));
  const attested = new Set(report.references.filter(({ status }) => status === 'attested').map(spotOf));
  return {
    references: references.map((found) => explained(session, found, matches.get(found), attested)),
    findings: report.findings.filter(isChosen),
    warnings: session.warnings,
  };
}
