// The `ref` of a Flux OCIRepository that holds a chart. Flux reads `digest` first, then `semver`, then `tag`.
import { isFloating, type Reference, skip } from '../../model/reference';
import type { Edit, SourceFile } from '../../model/text';
import { setEntry } from '../../syntax/yaml/edit';
import { entrySpan, type YamlEntry, type YamlNode } from '../../syntax/yaml/node';
import { tagToVersion, toChartSource } from '../../targets/chart';
import { formatImage, parseImage } from '../../targets/image-name';
import { CHART_DIALECT, TAG_DIALECT } from '../../versioning/helm';
import { type ImageFields, type PinnedImage, toPinnableImage } from '../shared/image-reference';
import { findOwnerReason } from '../shared/owned-by-tool';
import { type ChartVersionData, splitOciUrl, textAt, toChartVersionReference } from './chart-version';
import type { FluxObject } from './flux-objects';

/** A chart that is pinned by `ref.digest`, like an image. */
export interface ChartDigestData extends ImageFields {
  readonly kind: 'chart-digest';
  readonly file: SourceFile;
  readonly ref: YamlNode;
  /** A missing key is added after this entry. */
  readonly after: YamlEntry;
}

export function writeChartDigest({ image, file, ref, after }: ChartDigestData, { tag, digest }: PinnedImage): Edit[] {
  return [
    ...(tag === undefined || tag === image.tag ? [] : [setEntry(file, ref, after, 'tag', tag)]),
    setEntry(file, ref, after, 'digest', digest),
  ];
}

/** For a `ref` that has a digest, or a tag such as `stable` that is not a version and so needs one. */
function toDigestReference({ file }: FluxObject, ref: YamlNode, url: string): Reference<ChartDigestData> | undefined {
  const [tag, digest] = ['tag', 'digest'].map((key) => textAt(ref, key) || undefined);
  const after = ref.entry('tag') ?? ref.entry('digest');
  const image = parseImage(formatImage({ name: url.slice('oci://'.length), tag, digest }));
  if (!after || !image) return undefined;
  const data: ChartDigestData = { kind: 'chart-digest', image, file, ref, after };
  const chart = splitOciUrl(url);
  const reference = {
    ...toPinnableImage({ path: file.path, span: entrySpan(after) }, data),
    name: chart.chart,
    source: toChartSource(chart),
  };
  const ownerReason = findOwnerReason(file, ref.get('tag')?.scalar, ref.get('digest')?.scalar);
  return ownerReason === undefined ? reference : skip(reference, 'allowed', ownerReason);
}

export function toOciRepositoryReference(
  source: FluxObject,
  url: string,
  witnesses: readonly string[],
): Reference<ChartVersionData | ChartDigestData>[] {
  const { file, node } = source;
  const spec = node.get('spec');
  const ref = spec?.get('ref');
  const request = { ...splitOciUrl(url), witnesses };
  const first = ref?.entries[0];
  if (!ref || !first) {
    const after = spec?.entry('url');
    return spec && after ? [toChartVersionReference(request, { file, map: spec, key: 'tag', after, form: 'ref' })] : [];
  }
  const [digest, semver, tag] = [textAt(ref, 'digest'), textAt(ref, 'semver'), tagToVersion(textAt(ref, 'tag'))];
  const isMovingTag = semver === '' && !['', 'latest'].includes(tag) && !TAG_DIALECT.isVersion(tag);
  const byDigest = digest !== '' || isMovingTag ? toDigestReference(source, ref, url) : undefined;
  if (byDigest) return [{ ...byDigest, witnesses }];

  const inRef = { file, map: ref, after: first };
  if (semver === '') return [toChartVersionReference(request, { ...inRef, key: 'tag', form: 'tag' })];
  const reference = toChartVersionReference({ ...request, dialect: CHART_DIALECT }, { ...inRef, key: 'semver' });
  if (!isFloating(reference) || textAt(ref, 'semverFilter') === '') return [reference];
  return [skip(reference, 'unpinnable', '`semverFilter` chooses among the tags; write an exact version', witnesses)];
}
