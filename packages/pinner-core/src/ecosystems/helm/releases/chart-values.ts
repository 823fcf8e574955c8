// The values that the workspace gives to a chart from a registry, for the review of its update.
import type { Reference } from '../../../model/reference';
import type { ChartValue } from '../../../model/review';
import { placeAt } from '../../../syntax/lines';
import type { YamlNode } from '../../../syntax/yaml';
import { unique } from '../../../util/collections';
import { folderOf, nameOf } from '../../../util/paths';
import { LOCK_NAMES } from '../files';
import type { Values } from '../values/document';
import type { Declaration } from './declaration';
import type { Releases } from './releases';
import { resolveDeclaration } from './resolve';

/** Aliases can make the paths of a small file endless. */
const MAX_KEYS = 20_000;

function listKeys({ file, root, listedAt }: Values, prefix: readonly string[]): ChartValue[] {
  const found: ChartValue[] = [];
  const visit = (node: YamlNode, keys: readonly string[], above: readonly YamlNode[]): void => {
    for (const { key, value } of above.includes(node) ? [] : node.entries) {
      if (found.length === MAX_KEYS) return;
      found.push({ keys: [...keys, key.value], place: placeAt(file, (listedAt ?? key).start) });
      visit(value, [...keys, key.value], [...above, node]);
    }
  };
  const start = root.get(...prefix);
  if (start) visit(start, [], []);
  return found;
}

/** The releases that get their chart from the reference's file. Of several in that file, the nearest one does. */
function findDeclarations(all: readonly Declaration[], { name, path, span }: Reference): Declaration[] {
  const own = all.filter(({ chartName, site }) => site.path === path && (chartName === name || !chartName));
  const named = own.some(({ chartName }) => chartName) ? own.filter(({ chartName }) => chartName) : own;
  const starts = named.map(({ site }) => site.span.start).sort((a, b) => a - b);
  const start = starts.findLast((each) => each <= span.start) ?? starts[0];
  const elsewhere = all.filter(
    ({ chartName, site, witnesses }) =>
      site.path !== path && witnesses?.includes(path) && (chartName === name || !chartName),
  );
  return [...named.filter(({ site }) => site.span.start === start), ...elsewhere].filter(
    ({ folder }) => folder === undefined,
  );
}

export function findChartValues(releases: Releases, reference: Reference): ChartValue[] {
  const { path, name, aliases: [key = name] = [] } = reference;
  if (LOCK_NAMES.has(nameOf(path))) {
    // A subchart's values stand under its name or alias, in the parent's files and in each release of the parent.
    const folder = folderOf(path);
    const overrides = releases.listDeclared().flatMap(({ chart, overrides }) => (chart === folder ? overrides : []));
    return unique([...releases.listValuesOf(folder), ...overrides]).flatMap((values) => listKeys(values, [key]));
  }
  const installed = findDeclarations(releases.declarations(), reference).flatMap((each) =>
    resolveDeclaration(releases.view, each),
  );
  return unique(installed.flatMap(({ overrides }) => overrides)).flatMap((values) => listKeys(values, []));
}
