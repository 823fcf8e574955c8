// Finds Flux objects by kind, name and namespace, across files.
import type { ReferrerView } from '../../model/ecosystem';
import type { SourceFile } from '../../model/text';
import type { YamlNode } from '../../syntax/yaml';
import { groupBy, once, remember } from '../../util/collections';
import type { Manifest } from '../shared/manifests';
import { textAt } from './chart-version';
import { FluxBuilds, type Member } from './flux-builds';

export interface FluxObject extends Manifest {
  readonly file: SourceFile;
}

export interface FluxFacts {
  readonly flux?: readonly FluxObject[];
}

export interface ObjectRef extends Pick<Manifest, 'kind' | 'name' | 'namespace'> {
  /** True if `namespace` is that of the referring object, so that a kustomization's `namespace` changes it. */
  readonly isInOwnNamespace?: boolean;
}

/** Reads a `sourceRef` or a `chartRef`. The namespace defaults to that of the referring object. */
export const readObjectRef = (referrer: FluxObject, ref: YamlNode): ObjectRef => ({
  kind: textAt(ref, 'kind') || 'HelmRepository',
  name: textAt(ref, 'name'),
  namespace: textAt(ref, 'namespace') || referrer.namespace,
  isInOwnNamespace: textAt(ref, 'namespace') === '',
});

export const describeRef = ({ kind, name, namespace }: ObjectRef): string =>
  `${kind} ${name}${namespace ? ` in namespace ${namespace}` : ''}`;

const toIndexKey = ({ kind, name }: ObjectRef): string => `${kind} ${name}`;

/** Prefers exact matches. Otherwise a missing namespace matches any, since it is set when the object is applied. */
export function selectByNamespace<T extends { readonly namespace?: string }>(all: readonly T[], wanted?: string): T[] {
  const exact = all.filter(({ namespace }) => (namespace ?? '') === (wanted ?? ''));
  return exact.length > 0 ? exact : all.filter(({ namespace }) => !namespace || !wanted);
}

export class FluxObjects {
  readonly builds = once(() => new FluxBuilds(this.view));
  private byName?: Map<string, FluxObject[]>;
  private releasesBySource?: Map<FluxObject, FluxObject[]>;

  constructor(private readonly view: ReferrerView<FluxFacts>) {}

  /** The objects of that kind and name, in any namespace. */
  listNamed(objectRef: ObjectRef): readonly FluxObject[] {
    return (this.byName ??= groupBy(this.all(), toIndexKey)).get(toIndexKey(objectRef)) ?? [];
  }

  find(objectRef: ObjectRef, accepts: (object: FluxObject) => boolean = () => true): FluxObject[] {
    return selectByNamespace(this.listNamed(objectRef).filter(accepts), objectRef.namespace);
  }

  /** The objects that a `chartRef` may mean. A kustomization can move an object out of the namespace that it names. */
  findReferenced(objectRef: ObjectRef): FluxObject[] {
    const found = this.find(objectRef);
    const isMoved = (object: FluxObject): boolean =>
      this.listBuiltWith(object).some(({ path, namespace }) => path === object.file.path && namespace !== undefined);
    return found.length > 0 ? found : this.listNamed(objectRef).filter(isMoved);
  }

  /** The files of the builds that have the object's file. */
  listBuiltWith({ file }: FluxObject): Member[] {
    return this.builds()
      .list(file.path)
      .flatMap(({ members }) => members);
  }

  /** Whether a kustomization lists the object as a patch to another of its name. */
  isListedAsPatch(object: FluxObject): boolean {
    if (this.listNamed(object).length < 2) return false;
    return this.listBuiltWith(object).some(({ path, isPatch }) => isPatch && path === object.file.path);
  }

  /** The releases whose `chartRef` names `source`. */
  findReleases(source: FluxObject): FluxObject[] {
    if (!this.releasesBySource) {
      this.releasesBySource = new Map();
      for (const release of this.all().filter(({ kind }) => kind === 'HelmRelease')) {
        const ref = release.node.get('spec', 'chartRef');
        for (const target of ref ? this.findReferenced(readObjectRef(release, ref)) : []) {
          remember(this.releasesBySource, target, () => []).push(release);
        }
      }
    }
    return this.releasesBySource.get(source) ?? [];
  }

  private all(): FluxObject[] {
    return [...this.view.withReferrers().values()].flatMap(({ flux = [] }) => flux);
  }
}
