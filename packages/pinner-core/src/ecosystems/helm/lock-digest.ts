// The digest in Chart.lock. `helm dependency build` fails unless it matches the dependencies of both Chart.yaml and the
// lock, so this module computes it exactly as Helm does.
import { LIMITS } from '../../model/limits';
import { parseError } from '../../syntax/lines';
import type { YamlNode } from '../../syntax/yaml';
import { compareText } from '../../util/collections';
import { type ChartFile, type Dependency, isAlias } from './chart';
import { toDigest } from '../../util/digest';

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
export function toGoString(node: YamlNode | undefined): string {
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

function digestGoJson(json: string): string {
  const escaped = json.replace(
    /[<>&\u2028\u2029]/g,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
  return toDigest(escaped);
}

export function computeLockDigest(chart: ChartFile, lock: ChartFile): string {
  const wanted = chart.dependencies.map((dependency, index) =>
    toDependencyJson(
      chart,
      dependency,
      isAlias(dependency.repository) ? lock.dependencies[index]?.repository : undefined,
    ),
  );
  const locked = lock.dependencies.map((dependency) => toDependencyJson(lock, dependency));
  return digestGoJson(`[[${wanted.join(',')}],[${locked.join(',')}]]`);
}

/** The digest that Helm 2 wrote, which later versions still accept for a chart with `apiVersion: v1`. */
export const computeHelm2Digest = (chart: ChartFile): string =>
  digestGoJson(`{"dependencies":[${chart.dependencies.map((each) => toDependencyJson(chart, each)).join(',')}]}`);
