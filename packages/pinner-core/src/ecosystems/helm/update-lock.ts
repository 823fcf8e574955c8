// Writes the Chart.lock that `helm dependency update` would write if it kept each version that still fits.
import type { EditContext } from '../../model/ecosystem';
import type { Files } from '../../model/files';
import { matchNewlines } from '../../syntax/lines';
import { formatScalar, setEntry, setScalar } from '../../syntax/yaml/edit';
import { isOci } from '../../targets/chart';
import { unique } from '../../util/collections';
import { folderOf, joinPath, nameOf } from '../../util/paths';
import { CHART_DIALECT, TAG_DIALECT, toFullVersion } from '../../versioning/helm';
import { type ChartFile, type Dependency, isAlias, isLocal, parseChartFile } from './chart';
import { findAliasUrl, matchLockedDependencies, readChartLock, readLocalVersion } from './chart-lock';
import type { Repair } from './data';
import { LOCK_NAMES } from './files';
import { computeLockDigest, toGoString } from './lock-digest';

interface Entry extends Pick<Dependency, 'name' | 'repository' | 'version'> {
  /** The entry that the lock has for the same chart now. */
  readonly locked?: Dependency;
}

/** Undefined if only the chart's repository can tell. */
function chooseVersion(files: Files, chart: ChartFile, wanted: Dependency, locked?: string): string | undefined {
  if (wanted.repository === '') return wanted.version;
  if (isLocal(wanted)) {
    const version = readLocalVersion(files, chart, wanted) ?? locked;
    const range = toGoString(wanted.node.get('version'));
    return version !== undefined && CHART_DIALECT.satisfies(version, range) ? version : undefined;
  }
  const exact = (isOci(wanted.repository) ? TAG_DIALECT : CHART_DIALECT).exact(wanted.version);
  if (exact !== undefined) return locked !== undefined && toFullVersion(locked) === exact ? locked : exact;
  return wanted.version === locked || CHART_DIALECT.satisfies(locked ?? '', wanted.version) ? locked : undefined;
}

/** The entries that the lock should have. Undefined if one needs a lookup, or the URL of an alias. */
function planEntries(files: Files, chart: ChartFile, lock: ChartFile): Entry[] | undefined {
  const matches = matchLockedDependencies(chart, lock);
  const entries = chart.dependencies.flatMap((wanted, index): Entry | [] => {
    const locked = matches[index];
    const repository = isAlias(wanted.repository) ? findAliasUrl(chart, matches, index) : wanted.repository;
    const version = chooseVersion(files, chart, wanted, locked?.version);
    return repository === undefined || version === undefined ? [] : { name: wanted.name, repository, version, locked };
  });
  return entries.length === chart.dependencies.length ? entries : undefined;
}

function formatLock({ file, root }: ChartFile, entries: readonly Entry[]): string {
  const generated = root?.text('generated');
  const lines = [
    'dependencies:',
    ...entries.flatMap(({ name, repository, version }) => [
      `- name: ${formatScalar(name)}`,
      `  repository: ${formatScalar(repository)}`,
      `  version: ${formatScalar(version)}`,
    ]),
    'digest: none',
    ...(generated ? [`generated: ${JSON.stringify(generated)}`] : []),
  ];
  return matchNewlines(file, `${lines.join('\n')}\n`);
}

/** Changes only the versions where the lock has the right charts in the right order. */
function writeEntries(context: EditContext, lock: ChartFile, entries: readonly Entry[]): void {
  const { file, root, dependencies } = lock;
  const isInOrder =
    entries.length === dependencies.length && entries.every(({ locked }, index) => locked === dependencies[index]);
  if (!isInOrder || !root?.get('digest')?.scalar) return context.write(file.path, formatLock(lock, entries));
  context.edit(
    entries.flatMap(({ version, locked }) => {
      const name = locked?.node.entry('name');
      return locked && name && locked.version !== version ? setEntry(file, locked.node, name, 'version', version) : [];
    }),
  );
}

/** Helm renders whatever archive charts/ has under a chart's name. */
function warnOfOldArchives(context: EditContext, folder: string, entries: readonly Entry[]): void {
  for (const { name, version, locked } of entries) {
    const archive = joinPath(folder, 'charts', `${name}-${locked?.version}.tgz`);
    if (locked && locked.version !== version && context.after.realPath(archive) !== undefined)
      context.warn(`${archive} is not version ${version}: run \`helm dependency build\``);
  }
}

function updateLock(context: EditContext, path: string): void {
  const chart = context.after.parse(path, parseChartFile);
  const lock = readChartLock(context.after, path);
  if (!chart || !lock) return;
  const entries = planEntries(context.after, chart, lock);
  // A new digest would make Helm trust a lock that lacks a chart. If the lock is a defect, the run fails for that.
  if (!entries)
    return context.warn(`${lock.file.path} is out of step with ${nameOf(path)}: run \`helm dependency update\``);
  writeEntries(context, lock, entries);
  warnOfOldArchives(context, folderOf(path), entries);
  const updated = readChartLock(context.after, path);
  const digest = updated?.root?.get('digest')?.scalar;
  if (updated && digest) context.edit([setScalar(updated.file, digest, computeLockDigest(chart, updated))]);
}

/** Updates the lock of each chart that this run rewrote, or that contradicts its lock. */
export function updateChartLocks(context: EditContext<unknown, Repair>): void {
  const stale = context.repairs.flatMap((repair) => (repair.kind === 'lock' ? [repair.path] : []));
  const paths = [...context.changes.map(({ reference }) => reference.path), ...stale];
  for (const path of unique(paths).filter((each) => LOCK_NAMES.has(nameOf(each)))) updateLock(context, path);
}
