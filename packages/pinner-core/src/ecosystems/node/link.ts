// Turns declarations into references. An exact specifier needs no other file, but a range may.
import type { Linked, View } from '../../model/ecosystem';
import { unlessBroken } from '../../model/error';
import type { PinnableReference, Reference, ReferenceBase, SkippedReference } from '../../model/reference';
import { toGitAddress } from '../../targets/git-address';
import { groupBy, once, remember } from '../../util/collections';
import { ancestry, folderOf, joinPath } from '../../util/paths';
import { acceptsInstalled, isRange } from '../../versioning/npm';
import { BINARY_LOCK_HINT, Dependency } from './dependency';
import type { Layout } from './layout';
import { isBinaryLock } from './locks';
import type { Declaration, Manifest } from './manifest';
import { type GitSpecifier, parseSpecifier, readExactValue, type RegistrySpecifier } from './specifier';

type Manifests = ReadonlyMap<string, Manifest>;
type Status = Pick<SkippedReference, 'state' | 'reason' | 'witnesses'>;

export interface Data {
  readonly dependency: Dependency;
  readonly specifier: RegistrySpecifier | GitSpecifier;
}

const byName = new WeakMap<Manifests, Map<string | undefined, Manifest[]>>();
const byLinkedFolder = new WeakMap<Manifests, Map<string, { readonly manifest: Manifest }[]>>();

const findManifestsNamed = (manifests: Manifests, name: string): readonly Manifest[] =>
  remember(byName, manifests, () => groupBy(manifests.values(), (manifest) => manifest.name)).get(name) ?? [];

/** The packages that depend on a folder by path. */
function findPathDependents(manifests: Manifests, folder: string): Manifest[] {
  const listPathDependencies = (manifest: Manifest): { manifest: Manifest; folder: string }[] =>
    (/"(file:|portal:|\.\.?\/)/.test(manifest.file.text) ? manifest.declarations() : []).flatMap(({ name, spec }) => {
      const specifier = parseSpecifier(name, spec);
      const path = specifier.kind === 'local' ? specifier.folder : undefined;
      return path === undefined ? [] : { manifest, folder: joinPath(folderOf(manifest.file.path), path) };
    });
  const index = remember(byLinkedFolder, manifests, () =>
    groupBy([...manifests.values()].flatMap(listPathDependencies), (each) => each.folder),
  );
  return index.get(folder)?.map(({ manifest }) => manifest) ?? [];
}

class Linker {
  constructor(
    private readonly view: View<Manifest>,
    private readonly layout: Layout,
  ) {}

  listReferences(manifest: Manifest): Reference<Data>[] {
    const pathDependents = once(() => findPathDependents(this.view.withReferrers(), folderOf(manifest.file.path)));
    return manifest.declarations().flatMap((declaration): Reference<Data> | [] => {
      const dependency = new Dependency(this.layout, manifest, declaration, pathDependents);
      const { specifier } = dependency;
      if (specifier.kind === 'local') return [];
      if (specifier.kind === 'catalog') return toSkipped(dependency, this.catalogStatus(dependency, specifier.catalog));
      if (specifier.kind === 'other') {
        const reason = specifier.exact ? 'it names an exact version' : specifier.advice;
        return toSkipped(dependency, { state: specifier.exact ? 'allowed' : 'unpinnable', reason });
      }
      const exact = readExactValue(specifier);
      const kept = exact === undefined ? this.keptRangeStatus(dependency) : undefined;
      if (kept) return toSkipped(dependency, kept);
      const member = specifier.kind === 'registry' && this.findLinkedMember(dependency, specifier, exact !== undefined);
      if (member) {
        const reason = `it is the workspace member in ${folderOf(member.file.path)}`;
        return exact === undefined
          ? []
          : toSkipped(dependency, { state: 'allowed', reason, witnesses: [member.file.path] });
      }
      if (exact !== undefined) return toPinnable(dependency, specifier, exact);
      const status = installedByPathStatus(dependency) ?? bunLockStatus(dependency) ?? overriddenStatus(dependency);
      return status ? toSkipped(dependency, status) : toPinnable(dependency, specifier, exact);
    });
  }

  /**
   * The workspace member that the manager links instead of downloading the package. An exact version is nearly always a
   * download, so for those only `View.withReferrers` is searched: `pin` records the exceptions as witnesses.
   */
  private findLinkedMember(dependency: Dependency, specifier: RegistrySpecifier, exact: boolean): Manifest | undefined {
    const { package: name, prefix, request } = specifier;
    if (prefix !== '' || dependency.declaration.inCatalog) return undefined;
    const isMember = ({ file }: Manifest): boolean =>
      folderOf(file.path) !== dependency.root && this.layout.findRoot(folderOf(file.path)) === dependency.root;
    const member = exact
      ? findManifestsNamed(this.view.withReferrers(), name).find(isMember)
      : this.layout.findMember(dependency.root, name);
    if (!member || (member.version !== undefined && !acceptsInstalled(request, member.version))) return undefined;
    // Whether pnpm links a plain range is a setting, and managers differ on a dist-tag. The lock shows what happened.
    const mayDownload = !isRange(request) || this.layout.pnpmWorkspace(dependency.root) !== undefined;
    return mayDownload && dependency.findLockedValue() !== undefined ? undefined : member;
  }

  private catalogStatus({ folder, root, declaration }: Dependency, catalog: string): Status {
    const isEntry = ({ inCatalog, section, name }: Declaration): boolean =>
      inCatalog && section === catalog && name === declaration.name;
    const findBunCatalog = (): Manifest | undefined =>
      [this.layout.package(root)].find((each) => each?.declarations().some(isEntry));
    const { file } =
      ancestry(folder)
        .map((each) => this.layout.pnpmWorkspace(each))
        .find(Boolean) ??
      findBunCatalog() ??
      {};
    if (file) return { state: 'allowed', reason: `the ${catalog} catalog of ${file.path} governs it` };
    const reason = "only pnpm's and bun's catalogs are read: write exact versions in this one by hand";
    return { state: 'unpinnable', reason };
  }

  private keptRangeStatus(dependency: Dependency): Status | undefined {
    const { specifier } = dependency;
    if (this.view.config.pinning.exact_ranges || specifier.kind !== 'registry' || !isRange(specifier.request))
      return undefined;
    const locked = dependency.findLockedValue();
    if (locked === undefined) return undefined;
    const reason = `the native lock holds ${locked}, and pinning.exact_ranges is false`;
    return { state: 'allowed', reason, witnesses: listDependentPaths(dependency) };
  }
}

const listDependentPaths = (dependency: Dependency): string[] =>
  dependency.pathDependents().map(({ file }) => file.path);

/**
 * pnpm, yarn and bun lock a folder that is installed by path like a downloaded package, so no text edit can keep their
 * lock valid when that folder's specifiers change. Only bun also installs the folder's devDependencies.
 */
function installedByPathStatus(dependency: Dependency): Status | undefined {
  const witnesses = listDependentPaths(dependency);
  if (witnesses.length === 0) return undefined;
  const isDev = dependency.declaration.section === 'devDependencies';
  const lock = dependency
    .lockFiles()
    .find(({ optional, manager }) => optional && (isDev ? manager === 'bun' : manager !== 'npm'));
  if (!lock) return undefined;
  const reason = `${lock.path} installs this folder by path: write the exact version, and run \`${lock.manager} install\``;
  return { state: 'unpinnable', reason, witnesses };
}

/** The status of a range for which bun's lock does not tell what is installed. */
function bunLockStatus(dependency: Dependency): Status | undefined {
  const binary = dependency.lockFiles().find(isBinaryLock);
  if (binary) return { state: 'unpinnable', reason: `pinner cannot read ${binary.path}: ${BINARY_LOCK_HINT}` };
  const commit = unlessBroken(() => dependency.findShortCommit());
  if (!commit) return undefined;
  const cause = `${commit.path} holds only the start of its commit, ${commit.start}`;
  return { state: 'unpinnable', reason: `${cause}: write the full commit, and run \`bun install\`` };
}

/**
 * The status of a range that an override keeps from being pinned. A pin would disable an override that selects by
 * range, and cannot name a version that an override installs outside the range.
 */
function overriddenStatus(dependency: Dependency): Status | undefined {
  const override = dependency.findOverride();
  if (!override) return undefined;
  const { name, spec, path, selector } = override;
  const repeatsSpec = spec === dependency.declaration.spec || spec === `$${name}`;
  if (selector === undefined && (repeatsSpec || dependency.findLockedValue() !== undefined)) return undefined;
  const specifier = parseSpecifier(name, spec);
  const reason = `${path} overrides it with ${spec}`;
  const isFixed = specifier.kind === 'other' ? specifier.exact : /local|catalog/.test(specifier.kind);
  if (isFixed || readExactValue(specifier) !== undefined) return { state: 'allowed', reason };
  return { state: 'unpinnable', reason: `${reason}: write an exact version there` };
}

/** `name` may be an alias, so the coordinates are those of the package that is installed under it. */
function toReferenceBase({
  declaration: { name, path, span, spec },
  specifier,
}: Dependency): ReferenceBase & Pick<PinnableReference, 'coordinates'> {
  const installed = specifier.kind === 'registry' ? specifier.package : name;
  const [, namespace, shortName = installed] = /^(@[^/]+)\/(.+)$/.exec(installed) ?? [];
  const qualifiers = specifier.kind === 'git' ? { vcs_url: toGitAddress(specifier.url) } : undefined;
  const coordinates = { type: 'npm', namespace, name: shortName, qualifiers } as const;
  const source = qualifiers && ({ kind: 'git', names: [qualifiers.vcs_url] } as const);
  return { name, aliases: [installed], path, span, written: spec, coordinates, source };
}

const toSkipped = (dependency: Dependency, status: Status): SkippedReference => ({
  ...toReferenceBase(dependency),
  ...status,
});

function toPinnable(dependency: Dependency, specifier: Data['specifier'], exact?: string): PinnableReference<Data> {
  return {
    ...toReferenceBase(dependency),
    ...(specifier.kind === 'registry' && { written: specifier.request }),
    state: 'pinnable',
    pin: exact === undefined ? undefined : { value: exact },
    data: { dependency, specifier },
  };
}

export function link(view: View<Manifest>, layout: Layout): Linked<Data> {
  const linker = new Linker(view, layout);
  return { references: [...view.own.values()].flatMap((manifest) => linker.listReferences(manifest)) };
}
