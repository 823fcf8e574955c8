import type { LockEntry } from '../../model/lock';
import type { GitOrigin, GitRefs } from '../../model/ports/git';
import type { Pin } from '../../model/reference';
import type { ResolveContext, Target } from '../../model/target';
import { findCommitDate, gitTarget } from '../../targets/git';
import { isCommit } from '../../targets/git-address';
import { imageTarget } from '../../targets/image';
import { formatImage, parseImage } from '../../targets/image-name';
import { versionTarget } from '../../targets/version-list';
import { asString } from '../../util/collections';
import { joinPath } from '../../util/paths';
import { redact } from '../../util/redact';
import { isVersionLabel, namesRef } from '../../versioning/labels';
import { MODULE_DIALECT } from '../../versioning/terraform';
import { isShallow, parseModuleAddress, readParameter, withOciSelector, withParameters, withRef } from './address';
import type { ModuleData, OciModuleData } from './data';

/** A source's address in the lock: the source without the query parameters that select a version. */
const toLockAddress = (source: string): Target['address'] => ({
  module_source: redact(withParameters(source, ['ref', 'depth', 'tag', 'digest', 'version'])),
});

/** Terraform asks for the download under the version's normal form, which has no leading `v`. */
export const toDownloadVersion = (version: string): string => MODULE_DIALECT.exact(version) ?? version;

export function readSubfolder(source: string): string {
  const address = parseModuleAddress(source);
  return 'folder' in address ? address.folder : '.';
}

function toSubfolder(outer = '.', inner = '.'): string | undefined {
  return joinPath(outer, inner) === '.' ? undefined : joinPath(outer, inner);
}

/** `address` is `host/namespace/name/system`. */
function registryModuleTarget(source: string, address: string): Target {
  const findOrigin = async ({ value }: Pin, context: ResolveContext): Promise<GitOrigin | undefined> => {
    const location = await (await context.lookups.terraform()).moduleLocation(address, toDownloadVersion(value));
    const origin = await findGitOrigin(location, context);
    return origin && { ...origin, folder: toSubfolder(origin.folder, readSubfolder(source)) };
  };
  const target = versionTarget({
    address: toLockAddress(source.replace(/^.*?(?=(?<!:\/?)\/\/|\?|$)/, (name) => name.toLowerCase())),
    dialect: MODULE_DIALECT,
    subject: address,
    async releases({ lookups }) {
      const releases = await (await lookups.terraform()).moduleReleases(address);
      return releases.map((release) => ({ ...release, version: MODULE_DIALECT.toExactConstraint(release.version) }));
    },
    async findDate(pin, context) {
      const date = await (await context.lookups.terraform()).findModuleDate(address, toDownloadVersion(pin.value));
      const origin = date ? undefined : await findOrigin(pin, context);
      return origin ? findCommitDate(origin, context) : date;
    },
  });
  return { ...target, findOrigin };
}

/** The commit that a source leads to now. Undefined if it is no git source. */
export async function findGitOrigin(source: string, context: ResolveContext): Promise<GitOrigin | undefined> {
  const address = parseModuleAddress(source);
  if (address.kind !== 'git') return undefined;
  const target = gitModuleTarget(source, address.url);
  // A commit needs no list of the repository's refs.
  const ref = readParameter(source, 'ref') ?? '';
  return target.findOrigin?.(isCommit(ref) ? { value: ref } : await target.resolve(source, context), context);
}

/**
 * Terraform clones the repository and runs `git checkout REF`. In the clone, the default branch wins over a tag of the
 * same name, and `origin/x` is the branch `x`. With `depth` it runs `git clone --branch REF`, where any branch wins.
 */
function toRemoteRef(ref: string, { head, branches, tags }: GitRefs, requested: string): string {
  if (branches.has(ref) && (ref === head?.branch || isShallow(requested))) return `refs/heads/${ref}`;
  const [isRemoteTracking, branch = 'HEAD'] = /^(?:(?:refs\/)?remotes\/)?origin(?:\/(.+))?$/.exec(ref) ?? [];
  if (!isRemoteTracking || tags.has(ref)) return ref;
  return branch === 'HEAD' ? branch : branches.has(branch) ? `refs/heads/${branch}` : ref;
}

export function gitModuleTarget(source: string, url: string, label?: string): Target {
  const target = gitTarget({
    address: toLockAddress(source),
    url,
    folder: toSubfolder(readSubfolder(source)),
    label,
    withRef,
    toRemoteRef,
    parseRef: (requested) => readParameter(requested, 'ref'),
  });
  const value = readParameter(source, 'ref') ?? '';
  if (!isCommit(value) || !isShallow(source)) return target;
  // Such a source only has to lose its `depth`, so it keeps its commit and does not follow its label.
  return {
    ...target,
    resolve: async (requested, context) =>
      requested === source ? { value, label } : target.resolve(requested, context),
  };
}

/** The file has only the digest, with the tag in a comment. So the pin is `repository@digest`, labelled by the tag. */
export function ociModuleTarget(source: string, repository: string, label?: string): Target {
  const image = imageTarget({ name: repository, repository });
  const followedTag = (requested: string): string | undefined =>
    readParameter(requested, 'tag') ?? (readParameter(requested, 'digest') === undefined ? 'latest' : label);
  const asImage = (requested: string): string =>
    formatImage({ name: repository, tag: followedTag(requested), digest: readParameter(requested, 'digest') });
  const asModule = (pin: Pin): Pin => {
    const { tag, digest } = parseImage(pin.value) ?? {};
    return { value: formatImage({ name: repository, digest }), digest, label: tag };
  };
  return {
    address: toLockAddress(source),
    evidence: 'registry',
    parsePin(text, requested) {
      const pin = image.parsePin(text, asImage(requested));
      return pin && asModule(pin);
    },
    satisfies(pin, requested) {
      const digest = readParameter(requested, 'digest');
      return digest === undefined
        ? (pin.label ?? followedTag(requested)) === followedTag(requested)
        : pin.digest === digest;
    },
    resolve: async (requested, context) => asModule(await image.resolve(asImage(requested), context)),
    followedTag,
    findDate: (pin, context) => image.findDate(pin, context),
    async findLabel({ digest, label: tag = '' }, { lookups }) {
      const oci = await lookups.oci();
      return (await oci.has(repository, tag)) && (await oci.digest(repository, tag)) === digest ? tag : undefined;
    },
    retarget: (requested, tag) => withOciSelector(requested, `tag=${parseImage(image.retarget(requested, tag))?.tag}`),
    newest: (requested, context) => image.newest(asImage(requested), context),
    verify(pin, requested, context) {
      const value = formatImage({ name: repository, tag: followedTag(requested), digest: pin.digest });
      return image.verify({ value }, asImage(requested), context);
    },
  };
}

/** A source and a version that name exactly this pin. */
export function toPinnedCall(
  kind: ModuleData['kind'],
  source: string,
  pin: Pin,
): { source: string; constraint: string } {
  if (kind === 'git') return { source: withRef(source, pin.value), constraint: '' };
  if (kind === 'oci') return { source: withOciSelector(source, `digest=${pin.digest}`), constraint: '' };
  return { source, constraint: pin.value };
}

export function moduleTarget(data: ModuleData): Target {
  if (data.kind === 'git') return gitModuleTarget(data.source, data.url, data.label?.value);
  if (data.kind === 'oci') return ociModuleTarget(data.source, data.repository, data.label?.value);
  return registryModuleTarget(data.source, data.address);
}

/** If the user changed the tag in the comment but left the old digest: the request for the new tag. */
export function findRelabelledRequest(
  { source, label }: OciModuleData,
  pin: Pin | undefined,
  entries: readonly LockEntry[],
): string | undefined {
  const tags = entries.flatMap(({ pinned, metadata }) => (pinned === pin?.value ? (asString(metadata.ref) ?? []) : []));
  if (!label || tags.length === 0 || tags.includes(label.value)) return undefined;
  // Any word can be a tag, but one that replaces a version and does not look like a tag is a remark.
  const isRelabelled = tags.some((tag) => !isVersionLabel(tag) || namesRef(label.value, tag));
  return isRelabelled ? withOciSelector(source, `tag=${label.value}`) : undefined;
}
