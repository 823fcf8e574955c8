// The charts that the releases of one helmfile install.
import { unlessBroken } from '../../../model/error';
import { isFloating, type Reference, skip } from '../../../model/reference';
import { YamlNode, type YamlScalar } from '../../../syntax/yaml/node';
import { findReachable } from '../../../util/graph';
import { folderOf } from '../../../util/paths';
import type { VersionSite } from '../../shared/chart-reference';
import { findOwnerReason } from '../../shared/owned-by-tool';
import { type ChartVersionData, toVersionSite, type VersionKey } from '../chart-version';
import { isGoTemplate } from '../files';
import { DEVEL_OBSTACLE, toReleaseChartReference, toUneditedChart } from '../release-chart';
import { toUnpinnable } from '../unrendered';
import { isConditional, mayHaveMoreKeys } from './actions';
import { type Field, type HelmfileMap, listFields, listItems, textOf } from './document';
import { type ChartContext, locateChart } from './locate';
import { type GitFileData, toRemoteReference } from './remote';
import { findFields, findLocalFiles, type HelmfileRelease, isRemote, listReleases, readPath } from './state';

export interface ChartUse {
  readonly reference: Reference<ChartVersionData | GitFileData>;
  /** Set if Helmfile looks the chart up in its lock. */
  readonly lockKey?: { readonly chart: string; readonly repository: string; readonly constraint: string };
  /** False if Helmfile may never see the release: a template or a later document decides. */
  readonly isCertain?: boolean;
}

const RELEASE_NAME = /\{\{(?:\s*`\{\{)?-?\s*\.Release\.Name\s*-?\}\}(?:`\s*\}\})?/g;
/** The keys of `helmDefaults` that pass flags to Helm. */
const ARGUMENT_LISTS = ['args', 'syncArgs', 'templateArgs'];

/** Where each version is written. A missing one goes into the release itself, and never into a template. */
function listVersionKeys(release: HelmfileMap, versions: readonly Field[]): (VersionKey & { text: string })[] {
  const { document, node } = release;
  const scalars = node.entries.filter(({ value }) => value.scalar?.value && value.scalar.style !== 'block');
  const after = node.entry('chart') ?? scalars[0] ?? node.entries[0];
  if (versions.length === 0)
    return after ? [{ file: document.file, map: node, key: 'version', after, text: textOf(release, 'version') }] : [];
  return versions.map(({ document: { file }, node: owner, entry, text }) => {
    const others = owner.entries.filter(({ key }) => key.value !== 'version');
    return { file, map: YamlNode.map([...others, entry]), key: 'version', after: owner.entry('chart') ?? entry, text };
  });
}

/** Releases that merge one `chart` each get a version of their own, so each has its site at its own alias. */
function findSite(key: VersionKey & { text: string }): VersionSite {
  const site = { ...toVersionSite(key), written: key.text };
  const alias = key.map.entry('version') ? undefined : key.after.written;
  if (!alias) return site;
  const own = key.map.entries.map((entry) => entry.written?.start ?? entry.key.start);
  return { ...site, span: alias, ignoreCommentOffsets: [key.after.key.start, alias.start, Math.min(...own)] };
}

/** Why a version that is missing cannot be added. */
function findAddingObstacle({ state }: ChartContext, release: HelmfileRelease, key: VersionKey): string | undefined {
  const { layers, missesTemplate } = release;
  if (missesTemplate) return 'the release inherits a template that pinner cannot find';
  if (layers.some(mayHaveMoreKeys)) return 'a template action may give the release a version';
  const defaults = state.parts
    .flat()
    .flatMap((root) => listFields(root, 'helmDefaults'))
    .map(({ document, entry }) => ({ document, node: entry.value }));
  const flags = defaults.flatMap((map) => ARGUMENT_LISTS.flatMap((list) => listItems(map, list))).map(readPath);
  if (findFields([...defaults, ...layers], 'devel').some(({ text }) => text !== 'false')) return DEVEL_OBSTACLE;
  if (flags.some((flag) => /--devel\b(?!=false)/.test(flag))) return DEVEL_OBSTACLE;
  const isShared = key.map.entry('version')?.written;
  return (key.after.value.scalar ?? key.after.written) && !isShared
    ? undefined
    : 'the release has no place for a version';
}

function findReadingObstacle({ files, state }: ChartContext, layers: readonly HelmfileMap[]): string | undefined {
  const templates = layers
    .flatMap((layer) => [...listItems(layer, 'values'), ...listItems(layer, 'valuesTemplate')])
    .map(readPath)
    .filter(isGoTemplate)
    .flatMap((text) => findLocalFiles(files, folderOf(state.path), text))
    .flatMap((path) => unlessBroken(() => files.read(path)) ?? []);
  const isRead = [...layers.map(({ document }) => document.file), ...templates].some(({ text }) =>
    text.includes('.Release.ChartVersion'),
  );
  return isRead ? 'a template reads `.Release.ChartVersion`, and would write something else' : undefined;
}

function toOptionalVersion(reference: ChartUse['reference']): ChartUse['reference'] {
  const reason = 'a condition decides whether the release has a version; give it one in every branch';
  return skip(reference, 'unpinnable', reason, reference.witnesses);
}

/** An anchor may give a version to an image's tag as well, which must not move with the chart. */
function unlessAnchorIsShared(reference: ChartUse['reference'], version?: YamlScalar): ChartUse['reference'] {
  const [definedAs = '', ...usedAs] = version?.sharedBy ?? [];
  const isShared = /tag|image/i.test(definedAs) || usedAs.some((key) => key !== 'version');
  return isShared ? toUneditedChart(reference, 'an anchor shares it with other values') : reference;
}

function readChart(context: ChartContext, release: HelmfileRelease, chart: Field): ChartUse[] {
  const { layers } = release;
  const own = layers.at(-1) ?? chart;
  if (isRemote(chart.text) && !/^(?:oci|file):|^https?:(?!.*\.git@)/.test(chart.text))
    return [{ reference: toRemoteReference({ ...chart, node: chart.entry.value }, chart.text, 'charts') }];
  const name = findFields(layers, 'name').at(-1)?.text ?? '';
  const text = name === '' ? chart.text : chart.text.replace(RELEASE_NAME, () => name);
  const versions = findFields(layers, 'version');
  return locateChart(context, text).flatMap((located) => {
    const { repository, witnesses = [], isDeclaredHere } = located;
    if (repository.startsWith('git+'))
      return [
        { reference: { ...toRemoteReference({ ...chart, node: chart.entry.value }, repository, 'charts'), witnesses } },
      ];
    return listVersionKeys(own, versions).map((versionKey): ChartUse => {
      const { file, map, text: written } = versionKey;
      const scalar = map.get('version')?.scalar;
      const request = {
        ...located,
        chart: text === chart.text ? located.chart : chart.text,
        evaluated: located,
        site: findSite(versionKey),
        ownerReason: findOwnerReason(file, scalar),
        obstacle:
          findReadingObstacle(context, layers) ??
          (written === '' ? findAddingObstacle(context, release, versionKey) : undefined),
        witnesses: [...witnesses, ...context.state.paths],
      };
      const reference = toReleaseChartReference(request, { kind: 'chart', versionKey } as const);
      const isOptional = versions.length === 1 && versions.every(isConditional) && !isConditional(chart);
      return {
        reference: isOptional ? toOptionalVersion(reference) : unlessAnchorIsShared(reference, scalar),
        lockKey: isDeclaredHere ? { chart: located.chart, repository, constraint: written } : undefined,
      };
    });
  });
}

function readRelease(context: ChartContext, release: HelmfileRelease): ChartUse[] {
  const { layers, missesTemplate } = release;
  const charts = findFields([...layers, ...context.state.parts.flat()], 'chart');
  if (charts.length > 0) return charts.flatMap((chart) => readChart(context, release, chart));
  const own = layers.at(-1);
  const key = own?.node.entries[0]?.key;
  if (!own || !key || findFields(layers, 'directory').length > 0) return [];
  if (!missesTemplate && !layers.some(mayHaveMoreKeys)) return [];
  const about = { name: textOf(own, 'name') || 'release', written: textOf(own, 'version'), kind: 'charts' } as const;
  const reason = 'the release gets its chart from a template that pinner cannot read; write the chart in the release';
  return [{ reference: { ...toUnpinnable(own.document.file, key, about, reason), witnesses: context.state.paths } }];
}

/** The maps that are merged with `<<` into a release that gets no version of its own, and so would take theirs. */
function listMapsMergedWithoutVersion(usesByRelease: ReadonlyMap<HelmfileRelease, ChartUse[]>): Set<YamlNode> {
  const listMerged = (node: YamlNode): YamlNode[] =>
    node.entriesNamed('<<').flatMap(({ value }) => [value, ...value.items]);
  const merged = new Set(
    [...usesByRelease].flatMap(([{ layers }, uses]) => {
      const { node } = layers.at(-1) ?? {};
      const getsVersion = uses.every(({ reference }) => isFloating(reference) && reference.written === '');
      return !node || node.entry('version') || getsVersion ? [] : listMerged(node);
    }),
  );
  return findReachable(merged, listMerged);
}

function unlessMerged(use: ChartUse, { layers }: HelmfileRelease, merged: ReadonlySet<YamlNode>): ChartUse {
  const obstacle = 'another release merges this one, and would take its version';
  return use.reference.written === '' && layers.slice(-1).some(({ node }) => merged.has(node))
    ? { ...use, reference: toUneditedChart(use.reference, obstacle) }
    : use;
}

export function listChartUses(context: ChartContext): ChartUse[] {
  const { parts } = context.state;
  const byPart = parts.map((part) => listReleases(parts.flat(), part));
  const last = byPart.findLast((releases) => releases.length > 0);
  const isPlain = parts.flat().every(({ document }) => document.form === 'plain');
  const usesByRelease = new Map(byPart.flat().map((release) => [release, readRelease(context, release)]));
  const merged = listMapsMergedWithoutVersion(usesByRelease);
  return byPart.flatMap((releases) =>
    releases.flatMap((release) => {
      const uses = (usesByRelease.get(release) ?? []).map((use) => ({
        ...unlessMerged(use, release, merged),
        isCertain: isPlain && releases === last,
      }));
      // The lock does not hold the charts that a release adds as `dependencies`.
      const dependencies = release.layers
        .flatMap((layer) => listItems(layer, 'dependencies'))
        .flatMap((dependency) =>
          listFields(dependency, 'chart').flatMap((chart) =>
            readChart(context, { layers: [dependency], missesTemplate: false }, chart),
          ),
        );
      return [...uses, ...dependencies.map(({ reference }) => ({ reference }))];
    }),
  );
}
