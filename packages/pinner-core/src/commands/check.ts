// `check` judges each project from its own files, its lock, and what those point at. The command and a task runner's
// cached tasks take this same path, which is why they cannot disagree.
import { EMPTY_LOCK } from '../lock/format';
import { matchEntries } from '../lock/match';
import { lockPath, placeOfEntry, readLock } from '../lock/store';
import { groupBy } from '../util/collections';
import { type Problem, problemsOf, throwIfAny } from '../model/error';
import type { Lock } from '../model/lock';
import { isWithin, relativePath } from '../util/paths';
import type { Finding, Report } from '../model/report';
import { driftFindings, judge, mergeReports, RUN_PIN, settingsFindings } from '../engine/findings';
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

export interface Examined {
  readonly project: string;
  readonly lock: Lock;
  readonly scan: Scan;
}

export const fails = ({ findings, problems }: ProjectReport): boolean => findings.length + problems.length > 0;

/** Scans a project as far as its lock lets `check` see. */
export async function examine({ workspace, scope, scanner }: Session, project: string): Promise<Examined> {
  let lock = EMPTY_LOCK;
  const problems = scope.nestedConfigs(project);
  try {
    lock = readLock(workspace.files, project) ?? EMPTY_LOCK;
  } catch (error) {
    problems.push(...problemsOf(error));
  }
  const scan = await scanner.scan(scope.pathsOf(project), { project, witnesses: lock.witnesses });
  scan.problems.push(...problems);
  return { project, lock, scan };
}

export async function verdictOf(session: Session, { project, lock, scan }: Examined): Promise<ProjectReport> {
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
  return { project, problems, ...withRuling(mergeReports([judge(session, scan, matches), { findings }]), ruling) };
}

/**
 * A project may fail only because its lock does not name what points at it. It still fails, but a look at the whole
 * workspace finds the true words. A failure is never cached, so this look need not be among a task's inputs.
 */
async function withHindsight(session: Session, failing: readonly Examined[]): Promise<ProjectReport[]> {
  const paths = failing.flatMap(({ project }) => session.scope.pathsOf(project)).sort();
  const wide = await session.scanner.scan(paths, 'workspace');
  const referencesOf = groupBy(wide.references, ({ project }) => project);
  const noticesOf = groupBy(wide.notices, ({ path }) => session.workspace.projects.of(path));
  const witnessesOf = groupBy(wide.witnesses, ({ project }) => project);
  const verdicts = failing.map(async ({ project, lock, scan }): Promise<ProjectReport> => {
    const [references, notices] = [referencesOf.get(project) ?? [], noticesOf.get(project) ?? []];
    const verdict = await verdictOf(session, { project, lock, scan: { ...scan, references, notices } });
    if (fails(verdict)) return verdict;
    const isNew = ({ ecosystem, path }: Witness): boolean => !lock.witnesses[ecosystem]?.includes(path);
    const witness = witnessesOf.get(project)?.find(isNew)?.path ?? 'another project';
    const message = `the lock does not record that ${witness} bears on this project's references`;
    return {
      ...verdict,
      findings: [{ kind: 'drift', message, hint: RUN_PIN, path: lockPath(project), line: 1, column: 1 }],
    };
  });
  return Promise.all(verdicts);
}

export async function checkSession(session: Session): Promise<ProjectReport[]> {
  const verdicts = new Map<string, ProjectReport>();
  const doubtful: Examined[] = [];
  for (const project of session.scope.projects) {
    const examined = await examine(session, project);
    const verdict = await verdictOf(session, examined);
    verdicts.set(project, verdict);
    const { lookedAround, problems } = examined.scan;
    if (fails(verdict) && lookedAround && problems.length === 0) doubtful.push(examined);
  }
  if (doubtful.length > 0 && session.workspace.projects.folders.size > 1) {
    for (const verdict of await withHindsight(session, doubtful)) verdicts.set(verdict.project, verdict);
  }
  return [...verdicts.values()].map((verdict) => ({
    ...verdict,
    warnings: [...session.warnings, ...verdict.warnings],
  }));
}

/** One report for all, or every problem thrown. */
export function reportOf(verdicts: readonly ProjectReport[]): Report {
  throwIfAny(verdicts.flatMap(({ problems }) => problems));
  return mergeReports(verdicts);
}

/** `check`, with a verdict for each project. One project's broken file does not fail the others. */
export async function checkProjects(options: Options = {}): Promise<ProjectReport[]> {
  return checkSession(await openSession(options));
}

/** Compares sources, locks and policy. It writes nothing and asks no host. */
export async function check(options: Options = {}): Promise<Report> {
  return reportOf(await checkProjects(options));
}
