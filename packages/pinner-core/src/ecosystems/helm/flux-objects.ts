// Finds Flux's objects by kind, name and namespace, in whichever file they stand.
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

/** A `sourceRef` or a `chartRef`. Its namespace is by default that of the object that holds it. */
export const readObjectRef = (referrer: FluxObject, ref: YamlNode): ObjectRef => ({
  kind: textAt(ref, 'kind') || 'HelmRepository',
  name: textAt(ref, 'name'),
  namespace: textAt(ref, 'namespace') || referrer.namespace,
});

export const describeObjectRef = ({ kind, name, namespace }: ObjectRef): string =>
  `${kind} ${name}${namespace ? ` in namespace ${namespace}` : ''}`;

const toIndexKey = ({ kind, name }: ObjectRef): string => `${kind} ${name}`;

export class FluxObjects {
  private byName?: Map<string, FluxObject[]>;
  private releasesBySource?: Map<FluxObject, FluxObject[]>;

  constructor(private readonly view: View<FluxFacts>) {}

  /** An object without a namespace gets one when it is applied, so it matches any, unless another matches exactly. */
  find(objectRef: ObjectRef, accepts: (object: FluxObject) => boolean = () => true): FluxObject[] {
    const named = (this.byName ??= groupBy(this.all(), toIndexKey)).get(toIndexKey(objectRef))?.filter(accepts) ?? [];
    const exact = named.filter(({ namespace }) => (namespace ?? '') === (objectRef.namespace ?? ''));
    return exact.length > 0 ? exact : named.filter(({ namespace }) => !namespace || !objectRef.namespace);
  }

  /** The releases whose `chartRef` names an object. */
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
