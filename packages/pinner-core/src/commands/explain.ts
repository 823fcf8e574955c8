import { applyPolicy, policyFindings } from '../engine/enforce';
import { loadDeep, mergeReports, reportScan, toReportedReference } from '../engine/findings';
import { driftFindings } from '../engine/findings/drift';
import { scanWithLocks } from '../engine/scan/scan-with-locks';
import { openSession, type Session } from '../engine/scan/session';
import type { Match } from '../lock/match';
import { lockPath } from '../lock/store';
import type { AttestRule } from '../model/config';
import type { LocatedReference } from '../model/located';
import type { Options } from '../model/options';
import { matchesName } from '../model/reference-name';
import type { Report, ReportedReference } from '../model/report';
import { readWorkingTreeRules } from '../policy/rules';
import { findAllowingPattern, findAttestRules } from '../policy/sources';
import { isWithin } from '../util/paths';
import { readPathArgument } from '../workspace/path-argument';

export interface ExplainedReference extends ReportedReference {
  /** The lock that records it. */
  readonly lock?: string;
  /** The rules that gave it its status. */
  readonly rules: readonly string[];
}

export interface Explanation extends Report {
  readonly references: readonly ExplainedReference[];
}

const EXACT_RULE = 'an exact version, commit or digest stays as written';

const RULES: Readonly<Partial<Record<ReportedReference['status'], string>>> = {
  pinned: EXACT_RULE,
  attested: EXACT_RULE,
  floating: 'a range, tag or branch that nothing exempts must be pinned',
};

function describeAttestRule({ key, identity, issuer, provenance, builder, repository, ledger }: AttestRule): string {
  const claims = provenance === false ? 'a signature' : 'a signature and SLSA provenance';
  return [
    `attest demands ${claims} by ${key ?? `${identity} from ${issuer}`}`,
    builder && `the builder ${builder}`,
    repository && `the repository ${repository}`,
    ledger && `and for a module a line in the ledger of ${ledger}`,
  ]
    .filter(Boolean)
    .join(', ');
}

function explainReference(
  { workspace }: Session,
  located: LocatedReference,
  match: Match | undefined,
  attested: ReadonlySet<string> | undefined,
): ExplainedReference {
  const { reference } = located;
  const row = toReportedReference(located, match?.entry, attested);
  const { source } = reference;
  const { config, settings, files } = workspace;
  const allowedBy = source && findAllowingPattern(config.sources[source.kind] ?? [], source);
  const covering = source ? findAttestRules(readWorkingTreeRules(settings, files), source) : [];
  const rules = [
    row.reason ?? RULES[row.status],
    allowedBy && `sources.${source.kind} allows it by "${allowedBy}"`,
    ...covering.map(describeAttestRule),
  ];
  return {
    ...row,
    lock: match?.entry && lockPath(located.project),
    rules: rules.flatMap((rule) => rule ?? []),
  };
}

/** Explains the references of one name or source, or in one file or folder. */
export async function explain(nameOrPath: string, options: Options = {}): Promise<Explanation> {
  const session = await openSession(options);
  const { scan, matches } = await scanWithLocks(session, { lenient: true });
  const paths = readPathArgument(session.workspace, nameOrPath);
  const references = scan.references.filter(
    ({ reference }) => matchesName(reference, nameOrPath) || paths.some((path) => isWithin(path, reference.path)),
  );
  const isSelected = (site: { path: string; line: number; name?: string }): boolean =>
    references.some(
      ({ place, reference }) => place.path === site.path && place.line === site.line && reference.name === site.name,
    );
  const policy = await applyPolicy(session, scan);
  const deep = await loadDeep(session);
  const { findings } = mergeReports([
    reportScan(session, scan, matches),
    { findings: [...driftFindings(scan, matches), ...policyFindings(policy)] },
    { findings: deep?.contentsFindings(session, scan, matches) },
  ]);
  const explained = references.map((each) => explainReference(session, each, matches.get(each.id), policy.attested));
  return {
    references: deep?.withContents(session, scan, explained) ?? explained,
    findings: findings.filter(isSelected),
    warnings: session.warnings,
  };
}
