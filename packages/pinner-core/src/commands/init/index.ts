import { ECOSYSTEMS } from '../../ecosystems';
import { reportScan } from '../../engine/findings';
import { listRecognizedFiles } from '../../engine/findings/not-checked';
import { keepPin } from '../../engine/resolve/decision';
import { type ScanWithLocks, scanWithLocks } from '../../engine/scan/scan-with-locks';
import { createSession, type Session } from '../../engine/scan/session';
import { Draft } from '../../engine/write/draft';
import { transact } from '../../engine/write/transaction';
import { pruneBaselines, recordBaselines } from '../../engine/write/update-baselines';
import { draftLock, nextLock, toLockEntry } from '../../engine/write/update-locks';
import { CONFIG_FILE } from '../../host/root';
import { EMPTY_LOCK, serializeLock } from '../../lock/format';
import { lockPath, readLock } from '../../lock/store';
import { type Ecosystem, isEnabled } from '../../model/ecosystem';
import { PinnerError } from '../../model/error';
import { isPinnable } from '../../model/located';
import type { WriteOptions } from '../../model/options';
import { isFloating } from '../../model/reference';
import type { ChangeReport, Warning } from '../../model/report';
import { groupBy } from '../../util/collections';
import { joinPath } from '../../util/paths';
import { parseSettings } from '../../workspace/config';
import { toSourceFile } from '../../workspace/files';
import type { Workspace } from '../../workspace/workspace';
import { readTurboConfig } from '../../workspace/turborepo/detect';
import { starterConfig } from './starter-config';
import { listSuggestions } from './suggestions';
import { findBotSettings } from './update-bots';

export interface InitOptions extends WriteOptions {
  /** Folders, from `path`, that the caller is about to give a project.json. Their entries move to their own locks. */
  readonly newProjects?: readonly string[];
  /** Switches on every ecosystem that is off by default, in a new or an existing pinner.toml. */
  readonly all?: boolean;
  /** Records the references that float now in each project's baseline. `check` then allows them. */
  readonly baseline?: boolean;
}

const listOptInsThatAreOff = ({ config }: Workspace): Ecosystem[] =>
  ECOSYSTEMS.filter((ecosystem) => !ecosystem.enabledByDefault && !isEnabled(config, ecosystem));

/** Points out the opt-in ecosystems that have files here. */
function optInHints({ workspace, scope }: Session): Warning[] {
  return listOptInsThatAreOff(workspace).flatMap((ecosystem) => {
    const { name } = ecosystem;
    const [path] = listRecognizedFiles(ecosystem, scope.paths(), workspace.files);
    const advice = `set \`${name} = true\` under [ecosystems] in ${CONFIG_FILE}, or run \`pinner init --all\``;
    return path === undefined ? [] : [{ message: `${name} is off, and has files here: ${advice}`, path }];
  });
}

/** Drafts a missing pinner.toml, and under `all` edits an existing one. Returns the workspace with those settings. */
async function draftConfig(
  workspace: Workspace,
  { config, all = false }: InitOptions,
  draft: Draft,
): Promise<Workspace> {
  if (config !== undefined && all) {
    const hint = 'leave out --config, or edit that file by hand';
    throw new PinnerError({ code: 'usage', message: `--all edits only the root's ${CONFIG_FILE}`, hint });
  }
  if (config !== undefined) return workspace;
  const file = workspace.files.read(CONFIG_FILE);
  const off = listOptInsThatAreOff(workspace).map(({ name }) => name);
  const trustsExact = !file && findBotSettings(workspace) !== undefined;
  if (!file) draft.write(CONFIG_FILE, starterConfig(ECOSYSTEMS, { root: workspace.location.root, all, trustsExact }));
  else if (all) draft.edit((await import('./switch-on')).switchOn(file, off));
  const text = draft.texts.get(CONFIG_FILE);
  return text === undefined ? workspace : workspace.withSettings(await parseSettings(toSourceFile(CONFIG_FILE, text)));
}

/**
 * Gives each project with references a lock. An entry that exists is left alone, since only `pin` fixes drift. Under
 * `baseline` an existing lock also gains the pins and witnesses that it lacks, so that `check` passes without a `pin`.
 */
function draftMissingLocks(session: Session, scanned: ScanWithLocks, { baseline }: InitOptions, draft: Draft): void {
  const { scan, matches, locks } = scanned;
  const byProject = groupBy(scan.references, (located) => located.project);
  const witnessesByProject = groupBy(scan.witnesses, ({ project }) => project);
  for (const project of session.scope.projects) {
    const witnesses = witnessesByProject.get(project) ?? [];
    const references = byProject.get(project) ?? [];
    const old = locks.has(project) ? readLock(draft.files, project) : undefined;
    if (old ? !baseline : references.length + witnesses.length === 0 && project !== '.') continue;
    const added = references.filter(isPinnable).flatMap((located) => {
      const [{ pin }, match] = [located.reference, matches.get(located.id)];
      return !pin || (old && (match?.entry ?? match?.previous)) ? [] : toLockEntry(keepPin(located, pin, match));
    });
    const next = nextLock(session, project, old ?? EMPTY_LOCK, witnesses, added);
    if (old) draftLock(session, project, old, { ...next, entries: [...old.entries, ...added] }, draft);
    else draft.write(lockPath(project), serializeLock(project, next));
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

async function draftTasks(session: Session, draft: Draft): Promise<Warning[]> {
  const { workspace, scope } = session;
  const config = scope.covers('.') && scope.projects.has('.') ? readTurboConfig(workspace.files, '.') : undefined;
  return config ? (await import('./turborepo')).draftTurborepo(session, config, draft) : [];
}

async function planInit(before: Session, options: InitOptions): Promise<ChangeReport> {
  const draft = new Draft(before.workspace);
  const workspace = await draftConfig(before.workspace, options, draft);
  const added = (options.newProjects ?? []).map((folder) => joinPath(workspace.location.start, folder));
  const markers = new Map(added.map((folder) => [joinPath(folder, 'project.json'), '{}']));
  const session = createSession(
    added.length > 0 ? await workspace.withTexts(markers) : workspace,
    options,
    before.bases,
  );
  const scanned = await scanWithLocks(session, { lenient: true });
  if (added.length > 0) draftHandover(session, scanned, new Set(added), draft);
  draftMissingLocks(session, scanned, options, draft);
  (options.baseline ? recordBaselines : pruneBaselines)(session, scanned.scan, draft);
  const located = scanned.scan.references.map((each) =>
    options.baseline && isFloating(each.reference) ? { ...each, isInBaseline: true } : each,
  );
  const { references } = reportScan(session, { ...scanned.scan, references: located }, scanned.matches);
  const warnings = [...session.warnings, ...(await draftTasks(session, draft)), ...optInHints(session)];
  if (added.length > 0 && references.length > 0 && workspace.config.attest.length > 0)
    warnings.push({ message: 'run `pinner pin --offline` to move the stored attestations to the new projects' });
  const suggestions = listSuggestions(before.workspace, workspace);
  return { references, findings: [], warnings, suggestions, rewrites: [], changes: draft.changes() };
}

/** Adds any missing pinner.toml, locks and Turborepo tasks. It changes no reference and makes no network request. */
export function init(options: InitOptions = {}): Promise<ChangeReport> {
  return transact(options, (session) => planInit(session, options));
}
