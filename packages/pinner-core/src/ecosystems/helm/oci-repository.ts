// The `ref` of a Flux OCIRepository that holds a chart. Flux reads `digest` first, then `semver`, then `tag`.
import type { Reference } from '../../model/reference';
import type { Edit } from '../../model/text';
import { replace } from '../../syntax/edits';
import type { YamlEntry, YamlNode } from '../../syntax/yaml';
import { addRawEntry, setEntry } from '../../syntax/yaml/edit';
import { CHART_DIALECT, TAG_DIALECT } from '../../versioning/helm';
import { formatImage, parseImage } from '../../targets/image-name';
import { pinnableImage } from '../../targets/image';
import { skip } from '../shared/skip';
import { ownedByTool } from '../shared/owned-by-tool';
import { chartSource } from '../../targets/chart';
import { chartReference, splitOciUrl, textAt, type VersionSite, versionSite } from './chart-reference';
import type { FluxObject } from './flux-objects';

const toTag = (version: string): string => version.replaceAll('+', '_');

/** A digest, or a tag such as `stable` that is no version and so gets one. */
function byDigest({ file }: FluxObject, ref: YamlNode, url: string): Reference | undefined {
  const [tag, digest] = ['tag', 'digest'].map((key) => textAt(ref, key) || undefined);
  const naming = ref.entry('tag') ?? ref.entry('digest');
  const image = parseImage(formatImage({ name: url.slice('oci://'.length), tag, digest }));
  if (!naming || !image) return undefined;
  const site = { path: file.path, offset: naming.key.start };
  const { chart, repository } = splitOciUrl(url);
  const pinnable = pinnableImage(image, site, (pinned) => [
    ...(pinned.tag === undefined || pinned.tag === tag ? [] : [setEntry(file, ref, naming, 'tag', pinned.tag)]),
    setEntry(file, ref, naming, 'digest', pinned.digest),
  ]);
  const reference = { ...pinnable, name: chart, source: chartSource(repository, chart) };
  const owner = ownedByTool(file, ref.get('tag')?.scalar, ref.get('digest')?.scalar);
  return owner === undefined ? reference : skip(reference, 'allowed', owner);
}

/** A `ref` that is missing, null or `{}` means `latest`, and gets a tag. */
function missingRef({ file }: FluxObject, spec: YamlNode, url: YamlEntry): VersionSite {
  const key = spec.entry('ref')?.key;
  const write = (version: string): Edit[] => {
    const value = `{ tag: "${toTag(version)}" }`;
    if (!key) return [addRawEntry(file, spec, url, 'ref', value)];
    const start = key.outer.end;
    const empty = /^[ \t]*:(?:[ \t]*(?:\{\s*\}|~|null\b))?/.exec(file.text.slice(start))?.[0] ?? '';
    return [replace(file.path, { start, end: start + empty.length }, `: ${value}`)];
  };
  return { ...versionSite(file, spec, url, 'tag'), write };
}

export function ociRepositoryReference(source: FluxObject, url: string, witnesses: readonly string[]): Reference[] {
  const { file, node } = source;
  const spec = node.get('spec');
  const ref = spec?.get('ref');
  const request = { ...splitOciUrl(url), witnesses };
  const naming = ref?.entries[0];
  if (!ref || !naming) {
    const entry = spec?.entry('url');
    return spec && entry ? [chartReference({ ...request, site: missingRef(source, spec, entry) })] : [];
  }
  const [digest, semver, tag] = [textAt(ref, 'digest'), textAt(ref, 'semver'), textAt(ref, 'tag').replaceAll('_', '+')];
  const isMovingTag = semver === '' && !['', 'latest'].includes(tag) && !TAG_DIALECT.isVersion(tag);
  const digested = digest !== '' || isMovingTag ? byDigest(source, ref, url) : undefined;
  if (digested) return [{ ...digested, witnesses }];
  if (semver === '') {
    const site = versionSite(file, ref, naming, 'tag');
    return [chartReference({ ...request, site: { ...site, written: tag, write: (to) => site.write(toTag(to)) } })];
  }
  const reference = chartReference({
    ...request,
    site: versionSite(file, ref, naming, 'semver'),
    dialect: CHART_DIALECT,
  });
  if (reference.state !== 'pinnable' || reference.pin || textAt(ref, 'semverFilter') === '') return [reference];
  return [skip(reference, 'unpinnable', '`semverFilter` chooses among the tags; write an exact version', witnesses)];
}
