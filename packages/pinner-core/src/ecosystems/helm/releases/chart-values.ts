// The values that the workspace gives to a chart from a registry, for the review of its update.
import type { Reference } from '../../../model/reference';
import type { ChartValue } from '../../../model/review';
import { placeAt } from '../../../syntax/lines';
import type { YamlNode } from '../../../syntax/yaml';
import { findDocumentSpans } from '../../../syntax/yaml/documents';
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

/** Of several releases in the reference's file, the nearest one in its YAML document. */
function findOwnDeclarations(candidates: readonly Declaration[], { span }: Reference, text: string): Declaration[] {
  const document = findDocumentSpans(text).findLast(({ start }) => start <= span.start) ?? span;
  const starts = candidates.map(({ site }) => site.span.start).sort((a, b) => a - b);
  const inDocument = starts.filter((start) => start >= document.start && start < document.end);
  const nearest = inDocument.findLast((start) => start <= span.start) ?? inDocument[0];
  // A version that no release's document has is in another object, such as Flux's OCIRepository.
  return candidates.filter(({ site, chartName }) => (nearest === undefined ? !chartName : site.span.start === nearest));
}

/** The releases that get their chart from the reference's file. */
function findDeclarations(releases: Releases, reference: Reference): Declaration[] {
  const { name, path } = reference;
  const candidates = releases
    .declarations()
    .filter(({ chartName, folder }) => chartName === name || (!chartName && folder === undefined));
  return [
    ...findOwnDeclarations(
      candidates.filter(({ site }) => site.path === path),
      reference,
      releases.view.read(path)?.text ?? '',
    ),
    ...candidates.filter(({ site, witnesses }) => site.path !== path && witnesses?.includes(path)),
  ];
}

export function findChartValues(releases: Releases, reference: Reference): ChartValue[] {
  const { path, name, aliases: [key = name] = [] } = reference;
  if (LOCK_NAMES.has(nameOf(path))) {
    // A subchart's values stand under its name or alias, in the parent's files and in each release of the parent.
    const folder = folderOf(path);
    const overrides = releases.listDeclared().flatMap(({ chart, overrides }) => (chart === folder ? overrides : []));
    return unique([...releases.listValuesOf(folder), ...overrides]).flatMap((values) => listKeys(values, [key]));
  }
  const installed = findDeclarations(releases, reference).flatMap((each) => resolveDeclaration(releases.view, each));
  return unique(installed.flatMap(({ overrides }) => overrides)).flatMap((values) => listKeys(values, []));
}
