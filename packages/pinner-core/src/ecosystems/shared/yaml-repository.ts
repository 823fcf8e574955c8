// References to git repositories that a YAML map names, such as `{ project: group/tools, ref: v1 }`.
import type { LockEntry } from '../../model/lock';
import { type Pin, type Reference, type ReferenceBase, skip, type Source } from '../../model/reference';
import type { Edit, SourceFile } from '../../model/text';
import type { YamlEntry, YamlNode, YamlScalar } from '../../syntax/yaml';
import { addEntry, addRawEntry, formatScalar } from '../../syntax/yaml/edit';
import type { GitSource } from '../../targets/git';
import { isAbbreviatedCommit, isCommit, toGitAddress, toGitCoordinates } from '../../targets/git-address';
import { groupBy, unique } from '../../util/collections';
import { findOwnerReason } from './owned-by-tool';
import { readRefScalar, type RefFormat, type RefScalar, writeRefScalar } from './ref-scalar';
import { dedupeByPosition } from './yaml-image';

export interface RepositorySite extends RefFormat {
  readonly map: YamlNode;
  /** The entry that names the repository. A missing ref is added after it. */
  readonly nameEntry: YamlEntry;
  /** The key whose value is the ref, after `prefix`. */
  readonly refKey: string;
  /** It holds no `@`. */
  readonly name: string;
  readonly aliases?: readonly string[];
  /** The address that git is given; undefined if it cannot be known. */
  readonly url: string | undefined;
  /** The source, if it is not `url`. */
  readonly source?: Source;
  /** Why the ref cannot be pinned, and what the user can do. Needed if there is no `url`. */
  readonly obstacle?: string;
}

export interface RepositoryData {
  readonly kind: 'repository';
  readonly file: SourceFile;
  readonly site: RepositorySite;
  readonly url: string;
  /** Undefined if the map has no ref. */
  readonly place?: RefScalar;
}

export const toGitSource = (url: string | undefined): Source => ({
  kind: 'git',
  names: url === undefined ? [] : [toGitAddress(url)],
});

const getRefScalar = ({ map, refKey }: RepositorySite): YamlScalar | undefined => map.get(refKey)?.scalar;

/** The offsets of the text that a pin would change. An alias or a merge key gives several maps the same text. */
function listEditedOffsets(site: RepositorySite): number[] {
  const scalar = getRefScalar(site);
  return scalar ? [scalar.start] : site.map.entries.map(({ key }) => key.start);
}

/** Whether an alias gives the scalar to another key. A key that starts with a dot only defines the anchor. */
const isSharedWithOtherKey = (site: RepositorySite): boolean =>
  getRefScalar(site)?.sharedBy?.some((key) => key !== site.refKey && !key.startsWith('.')) ?? false;

function findObstacle(site: RepositorySite, ref: string | undefined, isShared: boolean): string | undefined {
  const { map, refKey, obstacle } = site;
  const node = map.get(refKey);
  if (/[${]/.test(ref ?? '') || (node && !node.scalar)) return 'its ref is built from variables; write the ref out';
  if (obstacle !== undefined) return obstacle;
  if (isAbbreviatedCommit(ref ?? '')) return 'its commit is abbreviated; write the commit in full';
  if (isShared || isSharedWithOtherKey(site))
    return 'an anchor shares its ref with another value, which a commit would change; write the ref on its own';
  return undefined;
}

function toReference(file: SourceFile, site: RepositorySite, isShared: boolean): Reference<RepositoryData> {
  const { map, nameEntry, refKey, name, aliases, url, prefix } = site;
  const scalar = getRefScalar(site);
  const ref = scalar?.value.trim().slice(prefix?.length) || undefined;
  const base: ReferenceBase = {
    name,
    aliases,
    path: file.path,
    span: scalar ?? nameEntry.value.scalar ?? nameEntry.key,
    ignoreCommentOffsets: [nameEntry, map.entry(refKey)].flatMap((entry) => entry?.key.start ?? []),
    written: ref === undefined ? name : (prefix ?? `${name}@`) + ref,
    coordinates: url === undefined ? undefined : toGitCoordinates(url),
    source: site.source ?? toGitSource(url),
  };
  const ownerReason = findOwnerReason(file, scalar);
  if (ownerReason !== undefined) return skip(base, 'allowed', ownerReason);
  const obstacle = findObstacle(site, ref, isShared);
  if (url === undefined || obstacle !== undefined) {
    return isCommit(ref)
      ? skip(base, 'allowed', 'its ref is a commit, which pinner does not check or update here')
      : skip(base, 'unpinnable', obstacle ?? 'its address cannot be known; write it out in full');
  }
  const place = scalar && readRefScalar(file, map, scalar, ref, site);
  return {
    ...base,
    state: 'pinnable',
    coordinates: toGitCoordinates(url),
    pin: ref !== undefined && isCommit(ref) ? { value: ref, label: place?.label?.value } : undefined,
    data: { kind: 'repository', file, site, url, place },
  };
}

/** `sites` are all those of one file, since anchors may tie them together. */
export function toRepositoryReferences(
  file: SourceFile,
  sites: readonly RepositorySite[],
): Reference<RepositoryData>[] {
  const uses = sites.flatMap((site) => listEditedOffsets(site).map((offset) => ({ offset, site })));
  const usesByOffset = groupBy(uses, ({ offset }) => offset);
  const isShared = (site: RepositorySite): boolean =>
    listEditedOffsets(site).some((offset) => usesByOffset.get(offset)?.some((use) => use.site.name !== site.name));
  return unique(sites.map(({ name }) => name)).flatMap((name) =>
    dedupeByPosition(sites.filter((site) => site.name === name).map((site) => toReference(file, site, isShared(site)))),
  );
}

/** What `gitTarget` needs. A request is `name@ref`, or the name alone for the default branch. */
export function describeRepository({ site, url, place }: RepositoryData): GitSource {
  return {
    address: { repository: toGitAddress(url).toLowerCase() },
    url,
    parseRef: (requested) => /@(.+)/.exec(requested)?.[1],
    withRef: (_, ref) => (site.prefix ?? `${site.name}@`) + ref,
    label: place?.label?.value,
    exactLabel: true,
  };
}

export function writeRepository(data: RepositoryData, pin: Pin, entries: readonly LockEntry[]): Edit[] {
  const { file, site, place } = data;
  const { map, nameEntry, refKey } = site;
  if (place) return writeRefScalar(place, pin, entries);
  return map.isFlow || pin.label === undefined
    ? [addEntry(file, map, nameEntry, refKey, pin.value)]
    : [addRawEntry(file, map, nameEntry, refKey, `${formatScalar(pin.value)} # ${pin.label}`)];
}
