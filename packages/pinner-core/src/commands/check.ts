// `check` judges each project from its own files, its lock, and what those point at. The command and a task runner's
// cached tasks take this same path, which is why they cannot disagree.
import { EMPTY_LOCK } from '../lock/format';
import { matchEntries } from '../lock/match';
import { lockPath, placeOfEntry, readLock } from '../lock/store';
import { groupBy } from '../util/collections';
import { type Problem, toProblems, throwIfAny } from '../model/error';
import type { Lock } from '../model/lock';
import { isWithin, relativePath } from '../util/paths';
import type { Finding, Report } from '../model/report';
import { driftFindings, reportScan, mergeReports, RUN_PIN, settingsFindings } from '../engine/findings';
import type { Options } from '../model/options';
import { applyPolicy, withRuling } from '../engine/enforce';
import { brokenReferences, type Scan, type Witness } from '../engine/scan/scanner';
import { openSession, type Session } from '../engine/scan/session';

/** One project's verdict. It passes if it has neither findings nor problems. */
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

export const fails = ({ findings, problems }: ProjectReport): boolean => findings.length + problems.length > 0;

/** Scans a project as far as its lock lets `check` see. */
export async function scanProject({ workspace, scope, scanner }: Session, project: string): Promise<ProjectScan> {
  let lock = EMPTY_LOCK;
  const problems = scope.nestedConfigs(project);
  try {
    lock = readLock(workspace.files, project) ?? EMPTY_LOCK;
  } catch (error) {
    problems.push(...toProblems(error));
  }
  const scan = await scanner.scan(scope.pathsOf(project), { project, witnesses: lock.witnesses });
  scan.problems.push(...problems);
  return { project, lock, scan };
}

export async function checkProject(session: Session, { project, lock, scan }: ProjectScan): Promise<ProjectReport> {
  const { workspace, scope, scanner } = session;
  const ruling = await applyPolicy(session, scan, [project]);
  const problems = [...scan.problems, ...brokenReferences(scan.references), ...ruling.problems];
  if (problems.length > 0) return { project, problems, references: [], findings: [], warnings: [] };

  // An entry whose file now belongs to a nested project is that project's drift.
  const entries = lock.entries.filter(
    ({ ecosystem, path }) =>
      scanner.selects(ecosystem) && isWithin(scope.folder, path) && workspace.projects.of(path) === project,
  );
  const { matches, orphans } = matchEntries(scan.references, entries);
  const unused = orphans.map((entry): Finding => {
    const message = `the lock has ${entry.pinned} for ${relativePath(project, entry.path)}, which holds no such pin`;
    const { ecosystem, name } = entry;
    return { kind: 'drift', message, hint: RUN_PIN, ecosystem, name, ...placeOfEntry(workspace.files, project, entry) };
  });
  const findings = [...driftFindings(matches), ...unused, ...(project === '.' ? settingsFindings(session) : [])];
  return { project, problems, ...withRuling(mergeReports([reportScan(session, scan, matches), { findings }]), ruling) };
}

/**
 * A project may fail only because its lock does not name what points at it. It still fails, but a look at the whole
 * workspace finds the true words. A failure is never cached, so this look need not be among a task's inputs.
 */
async function recheckWithWholeWorkspace(session: Session, failing: readonly ProjectScan[]): Promise<ProjectReport[]> {
  const paths = failing.flatMap(({ project }) => session.scope.pathsOf(project)).sort();
  const wide = await session.scanner.scan(paths, 'workspace');
  const referencesOf = groupBy(wide.references, ({ project }) => project);
  const noticesOf = groupBy(wide.notices, ({ path }) => session.workspace.projects.of(path));
  const witnessesOf = groupBy(wide.witnesses, ({ project }) => project);
  const reports = failing.map(async ({ project, lock, scan }): Promise<ProjectReport> => {
    const [references, notices] = [referencesOf.get(project) ?? [], noticesOf.get(project) ?? []];
    const report = await checkProject(session, { project, lock, scan: { ...scan, references, notices } });
    if (fails(report)) return report;
    const isNew = ({ ecosystem, path }: Witness): boolean => !lock.witnesses[ecosystem]?.includes(path);
    const witness = witnessesOf.get(project)?.find(isNew)?.path ?? 'another project';
    const message = `the lock does not record that ${witness} bears on this project's references`;
    return {
      ...report,
      findings: [{ kind: 'drift', message, hint: RUN_PIN, path: lockPath(project), line: 1, column: 1 }],
    };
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
    const { usedReferrers: lookedAround, problems } = scanned.scan;
    if (fails(report) && lookedAround && problems.length === 0) toRecheck.push(scanned);
  }
  if (toRecheck.length > 0 && session.workspace.projects.folders.size > 1) {
    for (const report of await recheckWithWholeWorkspace(session, toRecheck)) reports.set(report.project, report);
  }
  return [...reports.values()].map((report) => ({
    ...report,
    warnings: [...session.warnings, ...report.warnings],
  }));
}

/** One report for all, or every problem thrown. */
export function mergeProjectReports(reports: readonly ProjectReport[]): Report {
  throwIfAny(reports.flatMap(({ problems }) => problems));
  return mergeReports(reports);
}

/** `check`, with a verdict for each project. One project's broken file does not fail the others. */
export async function checkProjects(options: Options = {}): Promise<ProjectReport[]> {
  return checkSession(await openSession(options));
}

/** Compares sources, locks and policy. It writes nothing and asks no host. */
export async function check(options: Options = {}): Promise<Report> {
  return mergeProjectReports(await checkProjects(options));
}
