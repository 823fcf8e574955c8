// Turns one requirement into a reference, and decides its state.
import type { PinnableReference, Reference, ReferenceBase, Source } from '../../model/reference';
import { isCommit, toGitAddress } from '../../targets/git-address';
import { contains, PEP440 } from '../../versioning/pep440';
import type { LinkState } from './link-state';
import { findCommonVersion } from './locks/locks';
import { type GitOrigin, type IndexOrigin, type Manifest, type Origin, rangeOf, type Requirement } from './manifest';

/** A requirement, with its manifest and the shared link state. */
interface LinkedRequirement {
  readonly linkState: LinkState;
  readonly manifest: Manifest;
  readonly requirement: Requirement;
}

export interface Data extends LinkedRequirement {
  /** `requirement.origin`, narrowed to the kinds that can be pinned. */
  readonly origin: IndexOrigin | GitOrigin;
}

function findGitSource(origin: Origin): Source | undefined {
  const text = origin.kind === 'git' ? origin.url : origin.kind === 'unpinnable' ? origin.text : '';
  const url = origin.kind === 'git' ? text : /\bgit\+(\S+)/.exec(text)?.[1];
  if (url === undefined) return undefined;
  // A ref follows the path after `@`.
  const name = toGitAddress(url).replace(/(\.git)?@.*/, '');
  return { kind: 'git', names: name.includes('$') ? [] : [name] };
}

function toReferenceBase(
  requirement: Requirement,
  written: string,
): ReferenceBase & Pick<PinnableReference, 'coordinates'> {
  const { name, path, span, ignoreCommentOffsets, origin } = requirement;
  const qualifiers = origin.kind === 'git' ? { vcs_url: toGitAddress(origin.url) } : undefined;
  const coordinates = { type: 'pypi', name, qualifiers } as const;
  return { name, path, span, ignoreCommentOffsets, written, coordinates, source: findGitSource(origin) };
}

/** The path of the project's lock, if it has this package. */
function findLockPath({ linkState: { locks }, manifest, requirement }: LinkedRequirement): string | undefined {
  const own = manifest.project ? locks.ownLocks(manifest) : locks.dynamicLocks(manifest);
  return own.find((lock) => lock.count(requirement.name) > 0)?.file.path;
}

/** Why a range is allowed to stay unpinned, if it is. A lock is parsed only if its content decides this. */
function findReasonToKeepRange({
  linkState: { layout, locks },
  manifest,
  requirement,
}: LinkedRequirement): string | undefined {
  const { project } = layout.findRoot(manifest);
  if (!project) {
    // uv.lock repeats the specifiers, and only a build of the project could update them.
    const lock = locks.dynamicLocks(manifest).find(({ tool }) => tool === 'uv');
    return lock && `${lock.file.path} holds it, as a dynamic dependency of the project`;
  }
  const { exact_ranges: exactRanges } = layout.view.config.pinning;
  for (const lock of locks.ownLocks(manifest)) {
    const { path } = lock.file;
    if (layout.isNeverInstalled(requirement))
      return `${path} installs nothing for it: its marker rules out each of the project's Pythons`;
    if (project.overridden.has(requirement.name) && lock.count(requirement.name) > 0)
      return `an override decides its version, and ${path} holds that`;
    if (exactRanges && lock.count(requirement.name) < 2) continue;
    const versions = lock.findVersions(requirement);
    if (versions.length === 0) continue;
    if (!exactRanges) return `${path} holds ${versions.join(' and ')}, and pinning.exact_ranges is false`;
    if (findCommonVersion(versions) === undefined)
      return `${path} holds ${versions.join(' and ')} for different environments, so no single version can be pinned here`;
  }
  return undefined;
}

/** The version that is installed now, according to a native lock or else an exact line of a constraints file. */
export function findInstalledVersion({
  linkState: { locks, installations },
  manifest,
  requirement,
}: LinkedRequirement): string | undefined {
  // A line's hashes identify its release, and only the index knows which release that is.
  if (requirement.hashes?.length) return undefined;
  const bounds = installations.listConstraintsOn(requirement).map(rangeOf);
  const installing = manifest.project
    ? locks.installingLocks(manifest, requirement)
    : [...locks.dynamicLocks(manifest), ...locks.beside(manifest)];
  return [
    ...installing.map((lock) => findCommonVersion(lock.findVersions(requirement))),
    ...bounds.map((range) => PEP440.exact(range)),
  ].find((version) => version !== undefined && bounds.every((range) => contains(range, version)));
}

function toIndexReference(linked: LinkedRequirement, origin: IndexOrigin): Reference<Data> {
  const { manifest, requirement } = linked;
  const base = toReferenceBase(requirement, origin.text);
  const exact = PEP440.exact(origin.text);
  const reason = exact === undefined ? findReasonToKeepRange(linked) : undefined;
  if (reason !== undefined) return { ...base, state: 'allowed', reason };
  if (exact === undefined && manifest.options?.noIndex) {
    return {
      ...base,
      state: 'unpinnable',
      reason: 'the file sets --no-index, so no index can be asked; write its version by hand',
    };
  }
  const pin = exact === undefined ? undefined : { value: exact };
  return { ...base, state: 'pinnable', pin, data: { ...linked, origin } };
}

function toGitReference(linked: LinkedRequirement, origin: GitOrigin): Reference<Data> {
  const { url, ref, label } = origin;
  const base = toReferenceBase(linked.requirement, ref === undefined ? url : `${url}@${ref}`);
  const pin = ref !== undefined && isCommit(ref) ? { value: ref, label } : undefined;
  const lock = pin ? undefined : findLockPath(linked);
  if (lock !== undefined) return { ...base, state: 'allowed', reason: `${lock} holds its commit` };
  return { ...base, state: 'pinnable', pin, data: { ...linked, origin } };
}

/** Undefined for a local package. */
export function toReference(
  linkState: LinkState,
  manifest: Manifest,
  requirement: Requirement,
): Reference<Data> | undefined {
  const linked = { linkState, manifest, requirement };
  const { origin } = requirement;
  if (origin.kind === 'local') return undefined;
  if (origin.kind === 'index') return toIndexReference(linked, origin);
  if (origin.kind === 'git') return toGitReference(linked, origin);
  const base = toReferenceBase(requirement, origin.text);
  if (origin.kind === 'broken') {
    const hint = `write it as in \`name>=1.2\`, or list ${manifest.path} under \`ignore\` in pinner.toml`;
    return { ...base, state: 'broken', problem: { code: 'parse', message: origin.reason, hint } };
  }
  const lock = origin.kind === 'unpinnable' ? findLockPath(linked) : undefined;
  return lock === undefined
    ? { ...base, state: origin.kind, reason: origin.reason }
    : { ...base, state: 'allowed', reason: `${lock} holds it` };
}
