// Finds Flux objects by kind, name and namespace, across files.
import type { View } from '../../model/ecosystem';
import type { SourceFile } from '../../model/text';
import type { YamlNode } from '../../syntax/yaml';
import { groupBy, remember } from '../../util/collections';
import type { Manifest } from '../shared/manifests';
import { textAt } from './chart-version';

export interface FluxObject extends Manifest {
  readonly file: SourceFile;
}

export interface FluxFacts {
  readonly flux?: readonly FluxObject[];
}

export type ObjectRef = Pick<Manifest, 'kind' | 'name' | 'namespace'>;

/** Reads a `sourceRef` or a `chartRef`. The namespace defaults to that of the referring object. */
export const readObjectRef = (referrer: FluxObject, ref: YamlNode): ObjectRef => ({
  kind: textAt(ref, 'kind') || 'HelmRepository',
  name: textAt(ref, 'name'),
  namespace: textAt(ref, 'namespace') || referrer.namespace,
});

export const describeRef = ({ kind, name, namespace }: ObjectRef): string =>
  `${kind} ${name}${namespace ? ` in namespace ${namespace}` : ''}`;

const toIndexKey = ({ kind, name }: ObjectRef): string => `${kind} ${name}`;

export class FluxObjects {
  private byName?: Map<string, FluxObject[]>;
  private releasesBySource?: Map<FluxObject, FluxObject[]>;

  constructor(private readonly view: View<FluxFacts>) {}

  /** Prefers exact matches. Otherwise a missing namespace matches any, since it is set when the object is applied. */
  find(objectRef: ObjectRef, accepts: (object: FluxObject) => boolean = () => true): FluxObject[] {
    const named = (this.byName ??= groupBy(this.all(), toIndexKey)).get(toIndexKey(objectRef))?.filter(accepts) ?? [];
    const exact = named.filter(({ namespace }) => (namespace ?? '') === (objectRef.namespace ?? ''));
    return exact.length > 0 ? exact : named.filter(({ namespace }) => !namespace || !objectRef.namespace);
  }

  /** The releases whose `chartRef` names `source`. */
  findReleases(source: FluxObject): FluxObject[] {
    if (!this.releasesBySource) {
      this.releasesBySource = new Map();
      for (const release of this.all().filter(({ kind }) => kind === 'HelmRelease')) {
        const ref = release.node.get('spec', 'chartRef');
        for (const target of ref ? this.find(readObjectRef(release, ref)) : []) {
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
