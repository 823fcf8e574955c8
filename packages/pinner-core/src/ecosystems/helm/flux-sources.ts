// Decides which source a Flux object means, where several have its name.
import { unique } from '../../util/collections';
import { folderOf } from '../../util/paths';
import { textAt } from './chart-version';
import type { Build } from './flux-builds';
import { type FluxObject, type FluxObjects, type ObjectRef, selectByNamespace } from './flux-objects';

export function readUrl({ node }: FluxObject): string {
  const url = textAt(node.get('spec'), 'url');
  return node.text('spec', 'type') === 'oci' && !url.includes('://') ? `oci://${url}` : url;
}

/** A kustomize patch of a source need not have a URL of its own. */
export const hasUrl = (source: FluxObject): boolean => readUrl(source) !== '';

export const listUrls = (sources: readonly FluxObject[]): string[] =>
  unique(sources.map((source) => readUrl(source).replace(/\/$/, '')));

export const listPaths = (objects: readonly FluxObject[]): string[] => unique(objects.map(({ file }) => file.path));

/** A source in one namespace, which a kustomization may have set. */
interface Placed {
  readonly source: FluxObject;
  readonly namespace?: string;
  readonly isPatch: boolean;
}

const place = (sources: readonly FluxObject[], { members }: Build): Placed[] =>
  members.flatMap(({ path, namespace, isPatch }) =>
    sources
      .filter(({ file }) => file.path === path)
      .map((source) => ({ source, namespace: namespace ?? source.namespace, isPatch })),
  );

/** Those in the referrer's file, else those in its folder, else all. */
function preferNearest(sources: FluxObject[], { file: { path } }: FluxObject): FluxObject[] {
  const inFile = sources.filter(({ file }) => file.path === path);
  const inFolder = sources.filter(({ file }) => folderOf(file.path) === folderOf(path));
  return [inFile, inFolder].find(({ length }) => length > 0) ?? sources;
}

export interface SourceQuery {
  readonly objectRef: ObjectRef;
  /** The complete object that has the reference, or gets it from `patch`. */
  readonly referrer: FluxObject;
  readonly patch?: FluxObject;
}

export interface FoundSources {
  /** Each has a URL. They may differ, if several builds have the referrer or if nothing settles a clash. */
  readonly sources: readonly FluxObject[];
  readonly witnesses: readonly string[];
}

export function findSources({ objectRef, referrer, patch }: SourceQuery, objects: FluxObjects): FoundSources {
  const named = objects.listNamed(objectRef).filter(hasUrl);
  const byName = objects.find(objectRef, hasUrl);
  if (named.length === 0 || (byName.length > 0 && listUrls(named).length === 1))
    return { sources: byName, witnesses: listPaths(byName) };

  const builds = objects.builds();
  const everywhere = named.flatMap((source): Placed[] => {
    const placed = builds.list(source.file.path).flatMap((build) => place([source], build));
    return placed.length > 0 ? placed : [{ source, namespace: source.namespace, isPatch: false }];
  });
  function choose(inBuild: readonly Placed[], setNamespace?: string): FluxObject[] {
    const namespace = (objectRef.isInOwnNamespace ? setNamespace : undefined) ?? objectRef.namespace;
    const own = selectByNamespace(inBuild, namespace);
    const patched = inBuild.findLast((each) => each.isPatch && selectByNamespace([each], namespace).length > 0);
    if (patched) return [patched.source];
    const found = unique((own.length > 0 ? own : selectByNamespace(everywhere, namespace)).map(({ source }) => source));
    // A source that the referrer's kustomization leaves out may be in its folder all the same.
    return own.length > 0 || builds.list(referrer.file.path).length === 0 ? preferNearest(found, referrer) : found;
  }
  const chosen = builds
    .list((patch ?? referrer).file.path)
    .flatMap((build) =>
      build.members
        .filter(({ path }) => path === referrer.file.path)
        .map(({ namespace }) => choose(place(named, build), namespace)),
    );
  // `check` must see each source of the name, or it would not notice that a kustomization now lists another.
  return { sources: unique(chosen.length > 0 ? chosen.flat() : choose([])), witnesses: listPaths(named) };
}
