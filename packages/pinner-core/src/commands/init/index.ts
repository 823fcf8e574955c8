import { ECOSYSTEMS } from '../../ecosystems';
import { reportScan } from '../../engine/findings';
import { keepPin } from '../../engine/resolve/decision';
import { type ScanWithLocks, scanWithLocks } from '../../engine/scan/scan-with-locks';
import { Scanner } from '../../engine/scan/scanner';
import { createSession, isEnabled, type Session } from '../../engine/scan/session';
import { Draft } from '../../engine/write/draft';
import { transact } from '../../engine/write/transaction';
import { draftLock, nextLock } from '../../engine/write/update-locks';
import { CONFIG_FILE } from '../../host/root';
import { EMPTY_LOCK, serializeLock } from '../../lock/format';
import { lockPath } from '../../lock/store';
import { isPinnable } from '../../model/located';
import type { WriteOptions } from '../../model/options';
import type { ChangeReport, Warning } from '../../model/report';
import { groupBy } from '../../util/collections';
import { joinPath } from '../../util/paths';
import { readTurboConfig } from '../../workspace/turborepo/detect';
import { starterConfig } from './starter-config';

export interface InitOptions extends WriteOptions {
  /** Folders, from `path`, that the caller is about to give a project.json. Their entries move to their own locks. */
  readonly newProjects?: readonly string[];
}

/** Points out the opt-in ecosystems that have references here. */
async function optInHints({ workspace, scope, scanner }: Session): Promise<Warning[]> {
  const off = ECOSYSTEMS.filter((ecosystem) => !ecosystem.enabledByDefault && !isEnabled(workspace.config, ecosystem));
  const { references } = await new Scanner(workspace, off, scanner.today).scan(scope.paths(), 'workspace');
  return [...groupBy(references, (located) => located.ecosystem)].map(([name, [first]]) => ({
    message: `${name} is off, and has references here: set \`${name} = true\` under [ecosystems] in ${CONFIG_FILE}`,
    path: first?.place.path,
  }));
}

/** A lock that exists is left alone, since only `pin` fixes drift. */
function draftMissingLocks(session: Session, { scan, matches, locks }: ScanWithLocks, draft: Draft): void {
  const byProject = groupBy(scan.references, (located) => located.project);
  const witnessesByProject = groupBy(scan.witnesses, ({ project }) => project);
  for (const project of session.scope.projects) {
    const witnesses = witnessesByProject.get(project) ?? [];
    const references = byProject.get(project) ?? [];
    if (locks.has(project) || (references.length + witnesses.length === 0 && project !== '.')) continue;
    const decisions = references
      .filter(isPinnable)
      .flatMap((each) => (each.reference.pin ? [keepPin(each, each.reference.pin, matches.get(each.id))] : []));
    draft.write(
      lockPath(project),
      serializeLock(project, nextLock(session, project, EMPTY_LOCK, witnesses, decisions)),
    );
  }
}

/**
 * Removes from the existing locks the entries that move to the new projects' locks, and adds the witnesses that now lie
 * in another project. An entry of an ecosystem that this run does not scan cannot move, and so stays.
 */
function draftHandover(
  session: Session,
  { scan, locks }: ScanWithLocks,
  added: ReadonlySet<string>,
  draft: Draft,
): void {
  const witnessesByProject = groupBy(scan.witnesses, ({ project }) => project);
  for (const [project, old] of locks) {
    if (!session.scope.projects.has(project)) continue;
    const entries = old.entries.filter(({ ecosystem, path }) => {
      const owner = session.workspace.projects.forFile(path);
      return owner === project || !added.has(owner) || !session.scanner.selects(ecosystem);
    });
    const { witnesses } = nextLock(session, project, old, witnessesByProject.get(project) ?? [], []);
    draftLock(session, project, old, { ...old, entries, witnesses }, draft);
  }
}

async function draftTasks({ workspace, scope }: Session, draft: Draft): Promise<Warning[]> {
  const config = scope.covers('.') && scope.projects.has('.') ? readTurboConfig(workspace.files, '.') : undefined;
  return config ? (await import('./turborepo')).draftTurborepo(workspace, config, draft) : [];
}

async function planInit(before: Session, options: InitOptions): Promise<ChangeReport> {
  const { workspace } = before;
  const added = (options.newProjects ?? []).map((folder) => joinPath(workspace.location.start, folder));
  const markers = new Map(added.map((folder) => [joinPath(folder, 'project.json'), '{}']));
  const session = added.length > 0 ? createSession(await workspace.withTexts(markers), options, before.bases) : before;
  const scanned = await scanWithLocks(session, { lenient: true });
  const draft = new Draft(workspace);
  if (added.length > 0) draftHandover(session, scanned, new Set(added), draft);
  if (options.config === undefined && !session.workspace.files.read(CONFIG_FILE))
    draft.write(CONFIG_FILE, starterConfig(ECOSYSTEMS));
  draftMissingLocks(session, scanned, draft);
  const { references } = reportScan(session, scanned.scan, scanned.matches);
  const warnings = [...session.warnings, ...(await draftTasks(session, draft)), ...(await optInHints(session))];
  if (added.length > 0 && references.length > 0 && workspace.config.attest.length > 0)
    warnings.push({ message: 'run `pinner pin --offline` to move the stored attestations to the new projects' });
  return { references, findings: [], warnings, rewrites: [], changes: draft.changes() };
}

/** Adds any missing pinner.toml, locks and Turborepo tasks. It changes no reference and makes no network request. */
export function init(options: InitOptions = {}): Promise<ChangeReport> {
  return transact(options, (session) => planInit(session, options));
}
