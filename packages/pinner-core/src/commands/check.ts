// `check` examines each project alone: its own files, its lock, and the files that those refer to. The command and a
// task runner's cached tasks both run this code, so they cannot disagree.
import { applyPolicy, policyFindings } from '../engine/enforce';
import { loadDeep, mergeReports, reportScan, settingsFindings } from '../engine/findings';
import { driftFindings, orphanFinding } from '../engine/findings/drift';
import { findNotChecked } from '../engine/findings/not-checked';
import { brokenReferences, type Scan, type Witness } from '../engine/scan/result';
import { readStoredFiles } from '../engine/scan/scan-with-locks';
import { openSession, type Session } from '../engine/scan/session';
import { EMPTY_LOCK } from '../lock/format';
import { matchEntries } from '../lock/match';
import { lockPath } from '../lock/store';
import { type Problem, throwIfAny, withoutCause } from '../model/error';
import { createFinding, FIXED_BY_PIN } from '../model/finding';
import type { Lock } from '../model/lock';
import type { CheckOptions, Options } from '../model/options';
import type { Report } from '../model/report';
import { groupBy } from '../util/collections';

/** The result of one project's check. It passes if it has neither findings nor problems. */
export interface ProjectReport extends Report {
  readonly project: string;
  /** What `check` would throw. */
  readonly problems: readonly Problem[];
}

export interface ProjectScan {
  readonly project: string;
  readonly lock: Lock;
  readonly scan: Scan;
}

export const hasFailed = ({ findings, problems }: ProjectReport): boolean => findings.length + problems.length > 0;

/** Scans one project. Of the files in other projects that refer to it, only its lock's witnesses are read. */
export async function scanProject({ workspace, scope, scanner }: Session, project: string): Promise<ProjectScan> {
  const { lock = EMPTY_LOCK, problems, conflicts } = readStoredFiles(workspace.files, project);
  const scan = await scanner.scan(scope.listProjectFiles(project), { project, witnesses: lock.witnesses });
  scan.problems.push(...scope.findNestedConfigs(project), ...problems, ...conflicts);
  return { project, lock, scan };
}

export async function checkProject(session: Session, { project, lock, scan }: ProjectScan): Promise<ProjectReport> {
  const { workspace, scope, scanner } = session;
  const policy = await applyPolicy(session, scan, [project]);
  const problems = [...scan.problems, ...brokenReferences(scan.references), ...policy.problems];
  if (problems.length > 0) return { project, problems, references: [], findings: [], warnings: [] };

  // If an entry's file now belongs to a nested project, that project reports the drift.
  const entries = lock.entries.filter(
    ({ ecosystem, path }) =>
      scanner.selects(ecosystem) && scope.isInFolder(path) && workspace.projects.forFile(path) === project,
  );
  const { matches, orphans } = matchEntries(scan.references, entries, workspace.config);
  const leftOver = workspace.config.pinning.trust_exact ? [] : orphans;
  const findings = [
    ...driftFindings(scan, matches),
    ...((await loadDeep(session))?.contentsFindings(session, scan, matches) ?? []),
    ...leftOver.map((entry) => orphanFinding(workspace.files, project, entry)),
    ...(project === '.' ? settingsFindings(session) : []),
    ...policyFindings(policy),
  ];
  return { project, problems, ...mergeReports([reportScan(session, scan, matches, policy.attested), { findings }]) };
}

/**
 * A project may fail only because its lock lacks a witness. It fails either way, but a scan of the whole workspace lets
 * the message name the real cause. A failure is never cached, so these reads need not be inputs of the task.
 */
async function recheckWithWholeWorkspace(session: Session, failing: readonly ProjectScan[]): Promise<ProjectReport[]> {
  const paths = failing.flatMap(({ project }) => session.scope.listProjectFiles(project)).sort();
  const wide = await session.scanner.scan(paths, 'workspace');
  const referencesByProject = groupBy(wide.references, ({ project }) => project);
  const noticesByProject = groupBy(wide.notices, ({ path }) => session.workspace.projects.forFile(path));
  const defectsByProject = groupBy(wide.defects, ({ path }) => session.workspace.projects.forFile(path));
  const witnessesByProject = groupBy(wide.witnesses, ({ project }) => project);
  const reports = failing.map(async ({ project, lock, scan }): Promise<ProjectReport> => {
    const [references, notices] = [referencesByProject.get(project) ?? [], noticesByProject.get(project) ?? []];
    const defects = defectsByProject.get(project) ?? [];
    const report = await checkProject(session, { project, lock, scan: { ...scan, references, notices, defects } });
    if (hasFailed(report)) return report;
    const isNew = ({ ecosystem, path }: Witness): boolean => !lock.witnesses[ecosystem]?.includes(path);
    const witness = witnessesByProject.get(project)?.find(isNew)?.path ?? 'another project';
    const message = `the lock does not record that ${witness} affects this project's references`;
    const site = { id: lockPath(project), place: { path: lockPath(project), line: 1, column: 1 } };
    return { ...report, findings: [createFinding(site, { kind: 'drift', message, ...FIXED_BY_PIN })] };
  });
  return Promise.all(reports);
}

export async function checkSession(session: Session): Promise<ProjectReport[]> {
  const reports = new Map<string, ProjectReport>();
  const toRecheck: ProjectScan[] = [];
  for (const project of session.scope.projects) {
    const scanned = await scanProject(session, project);
    const report = await checkProject(session, scanned);
    reports.set(project, report);
    const { usedReferrers, problems } = scanned.scan;
    if (hasFailed(report) && usedReferrers && problems.length === 0) toRecheck.push(scanned);
  }
  if (toRecheck.length > 0 && session.workspace.projects.folders.size > 1) {
    for (const report of await recheckWithWholeWorkspace(session, toRecheck)) reports.set(report.project, report);
  }
  return [...reports.values()].map((report) => ({
    ...report,
    warnings: [...session.warnings, ...report.warnings],
  }));
}

/** Throws if any project has problems. */
export function mergeProjectReports(session: Session, reports: readonly ProjectReport[]): Report {
  throwIfAny(reports.flatMap(({ problems }) => problems));
  return { ...mergeReports(reports), notChecked: findNotChecked(session, session.scope.paths()) };
}

/** `check`, with a report for each project. One project's broken file does not fail the others. */
export async function checkProjects(options: Options = {}): Promise<ProjectReport[]> {
  const session = await openSession(options);
  return (await checkSession(session)).map((report) => ({
    ...report,
    problems: report.problems.map(withoutCause),
    notChecked: findNotChecked(session, session.scope.listProjectFiles(report.project)),
  }));
}

/** Compares sources, locks and policy. It writes nothing and makes no network request. */
export async function check(options: CheckOptions = {}): Promise<Report> {
  const session = await openSession(options);
  const report = mergeProjectReports(session, await checkSession(session));
  if (!options.installed) return report;
  const installed = await (await import('./check-installed')).checkInstalled(session);
  return { ...report, ...installed, ...mergeReports([report, installed]) };
}
