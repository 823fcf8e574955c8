// What a build or a compose file fetches from an address: a git repository, an archive, or another compose file.
import { type ReferenceBase, skip, type SkippedReference } from '../../model/reference';
import { isCommit, toGitAddress, toGitCoordinates } from '../../targets/git-address';
import { redact } from '../../util/redact';
import { describeImage, type ImageSite } from '../shared/image-reference';

const OCI = 'oci://';

export const isAddress = (text: string): boolean => /^((https?|git|ssh):\/\/|[\w.-]+@[\w.-]+:)/i.test(text);

/** Where a build context or a compose file is expected, `github.com/owner/repo` is an address too. */
export const isRemote = (text: string): boolean => isAddress(text) || text.startsWith('github.com/');

export const isRemoteInclude = (text: string): boolean => isRemote(text) || /^\w+:\/\//.test(text);

/** As in BuildKit, an HTTP address is a git repository only if its path ends in `.git`. Any other is a download. */
const isGit = (address: string): boolean => !/^https?:/i.test(address) || /^[^?#]*\.git([?#]|$)/.test(address);

/** The forms are `#COMMIT`, `#COMMIT:folder`, and `ref`, `checksum` or `commit` in the query. */
const namesCommit = (address: string): boolean =>
  [...address.matchAll(/(?:#|[?&](?:ref|checksum|commit)=)([^:&#]*)/g)].some(([, ref]) => isCommit(ref));

/** `[sources] git` judges a download too, since an archive of a repository is one. */
function describeAddress(address: string, site: ImageSite, bringsImages: boolean): ReferenceBase {
  const name = toGitAddress(address);
  const isKnown = !(isGit(address) ? /[$%{]/ : /^[^/]*[$%{]/).test(name);
  return {
    ...site,
    name,
    written: redact(address),
    coordinates: isKnown && isGit(address) ? toGitCoordinates(address) : undefined,
    source: { kind: 'git', names: isKnown ? [name] : [], bringsImages },
  };
}

/** `hasDockerfile` is true if the build also takes its Dockerfile from there. */
export function toRemoteContext(address: string, site: ImageSite, hasDockerfile: boolean): SkippedReference {
  const base = describeAddress(address, site, hasDockerfile);
  if (!isGit(address))
    return skip(base, 'unpinnable', 'the content of a URL can change; copy it here, or use a git commit');
  return namesCommit(address)
    ? skip(base, 'allowed', 'it is a git context that names a commit')
    : skip(base, 'unpinnable', 'it is a git context that follows a branch or a tag; write a full commit after `#`');
}

/** A context that starts with a variable may be an address. */
export function toUnknownContext(written: string, site: ImageSite): SkippedReference {
  const reason = 'a variable gives this context, so it may be fetched; write out the path, or give it a default';
  const source = { kind: 'git', names: [], bringsImages: true } as const;
  return { ...site, state: 'unpinnable', reason, name: written, written, source };
}

/** The source of an `ADD`. `checksum` is the value of its `--checksum`. */
export function toRemoteAddition(address: string, site: ImageSite, checksum = ''): SkippedReference {
  const base = describeAddress(address, site, false);
  if (checksum !== '') return skip(base, 'allowed', 'ADD verifies it with --checksum');
  if (!isGit(address)) return skip(base, 'unpinnable', 'the content of a URL can change; give the ADD a --checksum');
  return namesCommit(address)
    ? skip(base, 'allowed', 'ADD names a commit')
    : skip(base, 'unpinnable', 'ADD follows a branch or a tag; write a full commit after `#`');
}

export function toRemoteInclude(address: string, site: ImageSite): SkippedReference {
  const base = address.startsWith(OCI)
    ? { ...describeImage(address.slice(OCI.length), site), written: address }
    : describeAddress(address, site, true);
  const reason = 'pinner does not read the images in it; copy it into the repository';
  return skip({ ...base, aliases: [base.written] }, 'unpinnable', reason);
}

export const toRemoteArchive = (address: string, site: ImageSite, reason: string): SkippedReference =>
  skip(describeAddress(address, site, false), 'unpinnable', reason);
