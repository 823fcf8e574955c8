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

export interface WithFlux {
  readonly flux?: readonly FluxObject[];
}

export type Pointer = Pick<Manifest, 'kind' | 'name' | 'namespace'>;

/** A `sourceRef` or a `chartRef`. Its namespace is by default that of the object that holds it. */
export const pointerOf = (holder: FluxObject, ref: YamlNode): Pointer => ({
  kind: textAt(ref, 'kind') || 'HelmRepository',
  name: textAt(ref, 'name'),
  namespace: textAt(ref, 'namespace') || holder.namespace,
});

export const describe = ({ kind, name, namespace }: Pointer): string =>
  `${kind} ${name}${namespace ? ` in namespace ${namespace}` : ''}`;

const keyOf = ({ kind, name }: Pointer): string => `${kind} ${name}`;

export class FluxObjects {
  private byName?: Map<string, FluxObject[]>;
  private users?: Map<FluxObject, FluxObject[]>;

  constructor(private readonly view: View<WithFlux>) {}

  /** An object without a namespace gets one when it is applied, so it matches any, unless another matches exactly. */
  find(pointer: Pointer, accepts: (object: FluxObject) => boolean = () => true): FluxObject[] {
    const named = (this.byName ??= groupBy(this.all(), keyOf)).get(keyOf(pointer))?.filter(accepts) ?? [];
    const exact = named.filter(({ namespace }) => (namespace ?? '') === (pointer.namespace ?? ''));
    return exact.length > 0 ? exact : named.filter(({ namespace }) => !namespace || !pointer.namespace);
  }

  /** The releases whose `chartRef` names an object. */
  releasesOf(source: FluxObject): FluxObject[] {
    if (!this.users) {
      this.users = new Map();
      for (const release of this.all().filter(({ kind }) => kind === 'HelmRelease')) {
        const ref = release.node.get('spec', 'chartRef');
        for (const found of ref ? this.find(pointerOf(release, ref)) : []) {
          remember(this.users, found, () => []).push(release);
        }
      }
    }
    return this.users.get(source) ?? [];
  }

  private all(): FluxObject[] {
    return [...this.view.withReferrers().values()].flatMap(({ flux = [] }) => flux);
  }
}
