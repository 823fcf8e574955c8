// Updates Chart.lock. `helm dependency build` fails unless the lock's digest matches the dependencies of both
// Chart.yaml and the lock, so this module computes that digest exactly as Helm does.
import { createHash } from 'node:crypto';
import type { EditContext } from '../../model/ecosystem';
import type { Files } from '../../model/files';
import { LIMITS } from '../../model/limits';
import { parseError } from '../../syntax/lines';
import type { YamlNode } from '../../syntax/yaml';
import { setEntry, setScalar } from '../../syntax/yaml/edit';
import { compareText, unique } from '../../util/collections';
import { folderOf, joinPath, nameOf } from '../../util/paths';
import { CHART_DIALECT, toFullVersion } from '../../versioning/helm';
import { type ChartFile, type Dependency, isAlias, isLocal, parseChartFile } from './chart';
import { LOCK_NAMES } from './files';

export function readChartLock(files: Files, path: string): ChartFile | undefined {
  const name = LOCK_NAMES.get(nameOf(path));
  return name === undefined ? undefined : files.parse(joinPath(folderOf(path), name), parseChartFile);
}

/** For a repository alias the lock holds the URL, so only the names can be compared. */
function isSameChart(wanted: Dependency, locked: Dependency | undefined): boolean {
  const address = ({ repository }: Dependency): string => repository.replace(/\/$/, '');
  return wanted.name === locked?.name && (isAlias(wanted.repository) || address(wanted) === address(locked));
}

/** The lock's entry for each dependency. One chart may be there twice, under two aliases, so order counts. */
export function matchLockedDependencies(chart: ChartFile, lock: ChartFile | undefined): (Dependency | undefined)[] {
  const unmatched = new Set(lock?.dependencies);
  return chart.dependencies.map((wanted) => {
    const locked = [...unmatched].find((each) => isSameChart(wanted, each));
    if (locked) unmatched.delete(locked);
    return locked;
  });
}

/** The JSON that Go writes for a node after reading it as YAML 1.1 into `any`. Go sorts the keys of a map. */
function toGoJson(chart: ChartFile, root: YamlNode): string {
  let budget = LIMITS.yamlAliases;
  const write = (node: YamlNode, depth: number): string => {
    if (budget-- === 0 || depth > LIMITS.nesting) throw parseError(chart.file, 0, 'import-values has no end');
    const { scalar } = node;
    if (scalar) return JSON.stringify(scalar.style === 'plain' ? parsePlainScalar(scalar.value) : scalar.value);
    if (!node.isMap) return `[${node.items.map((item) => write(item, depth + 1)).join(',')}]`;
    const entries = node.entries.toSorted((a, b) => compareText(a.key.value, b.key.value));
    return `{${entries.map(({ key, value }) => `${JSON.stringify(key.value)}:${write(value, depth + 1)}`).join(',')}}`;
  };
  return write(root, 0);
}

function parsePlainScalar(text: string): string | number | boolean | null {
  if (/^(y|Y|yes|Yes|YES|true|True|TRUE|on|On|ON)$/.test(text)) return true;
  if (/^(n|N|no|No|NO|false|False|FALSE|off|Off|OFF)$/.test(text)) return false;
  if (text === '') return null;
  return /^-?\d+(\.\d*)?$/.test(text) ? Number(text) : text;
}

/** A string field as Helm reads it: an unquoted `1.10` becomes `1.1`, and any white space character a space. */
function toGoString(node: YamlNode | undefined): string {
  const { style, value = '' } = node?.scalar ?? {};
  return String(style === 'plain' ? (parsePlainScalar(value) ?? '') : value).replace(/\s/g, ' ');
}

function toDependencyJson(
  chart: ChartFile,
  { node }: Dependency,
  repository = toGoString(node.get('repository')),
): string {
  const text = (key: string): string => JSON.stringify(toGoString(node.get(key)));
  const imports = node.get('import-values');
  const fields = {
    name: text('name'),
    version: text('version'),
    repository: JSON.stringify(repository),
    condition: text('condition'),
    tags: JSON.stringify(node.get('tags')?.items.map(toGoString) ?? []),
    enabled: String(toGoString(node.get('enabled')) === 'true'),
    'import-values': imports?.items.length ? toGoJson(chart, imports) : '[]',
    alias: text('alias'),
  };
  const kept = Object.entries(fields).filter(
    ([key, json]) => key === 'name' || key === 'repository' || !['""', '[]', 'false'].includes(json),
  );
  return `{${kept.map(([key, json]) => `"${key}":${json}`).join(',')}}`;
}

function computeLockDigest(chart: ChartFile, lock: ChartFile): string {
  const wanted = chart.dependencies.map((dependency, index) =>
    toDependencyJson(
      chart,
      dependency,
      isAlias(dependency.repository) ? lock.dependencies[index]?.repository : undefined,
    ),
  );
  const locked = lock.dependencies.map((dependency) => toDependencyJson(lock, dependency));
  const json = `[[${wanted.join(',')}],[${locked.join(',')}]]`.replace(
    /[<>&\u2028\u2029]/g,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
  return `sha256:${createHash('sha256').update(json).digest('hex')}`;
}

function updateLock(context: EditContext, path: string): void {
  const chart = context.after.parse(path, parseChartFile);
  const lock = readChartLock(context.after, path);
  if (!chart || !lock) return;
  const pairs = chart.dependencies.map((wanted, index) => ({ wanted, locked: lock.dependencies[index] }));
  const isCovered = ({ wanted, locked }: (typeof pairs)[number]): boolean =>
    isSameChart(wanted, locked) &&
    (isLocal(wanted) ||
      CHART_DIALECT.exact(wanted.version) !== undefined ||
      wanted.version === locked?.version ||
      CHART_DIALECT.satisfies(locked?.version ?? '', wanted.version));
  // A new digest would make Helm trust a lock that lacks a chart, or installs one that is not wanted.
  if (pairs.length !== lock.dependencies.length || !pairs.every(isCovered) || !lock.root?.get('digest')?.scalar) {
    context.warn(`${lock.file.path} was already out of step with ${nameOf(path)}: run \`helm dependency update\``);
    return;
  }
  const versions = pairs.flatMap(({ wanted, locked }) => {
    const exact = isLocal(wanted) ? undefined : CHART_DIALECT.exact(wanted.version);
    const name = locked?.node.entry('name');
    if (exact === undefined || !locked || !name || toFullVersion(locked.version) === exact) return [];
    return [setEntry(lock.file, locked.node, name, 'version', exact)];
  });
  context.edit(versions);
  const updated = readChartLock(context.after, path);
  const digest = updated?.root?.get('digest')?.scalar;
  if (updated && digest) context.edit([setScalar(updated.file, digest, computeLockDigest(chart, updated))]);
}

/** Updates the lock of each chart that this run rewrote. */
export function updateChartLocks(context: EditContext): void {
  for (const path of unique(context.changes.map(({ reference }) => reference.path))) updateLock(context, path);
}
