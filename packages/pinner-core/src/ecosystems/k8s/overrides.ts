// What the kustomizations make of each reference.
import { remember, unique } from '../../util/collections';
import type { Linked, Notice, View } from '../../model/ecosystem';
import type { Reference, Site } from '../../model/reference';
import { allowBuilt } from '../shared/built-images';
import { skip } from '../shared/skip';
import type { Facts } from './facts';
import { ImageEntry } from './image-entry';
import type { Kustomization } from './kustomization';
import { type Origin, Outputs } from './outputs';

export const holdsPin = (reference: Reference): boolean =>
  reference.state === 'pinnable' && reference.pin !== undefined;

const pathsOf = (kustomizations: readonly Kustomization[]): string[] => kustomizations.map(({ file }) => file.path);

function leftAsItIs(about: Reference, site: Omit<Site, 'name'>): Notice[] {
  const { name, written, state, path } = about;
  if (state === 'allowed' || holdsPin(about)) return [];
  const [fault, severity] =
    state === 'pinnable' ? (['floats', 'finding'] as const) : (['cannot be pinned', 'strict'] as const);
  const message = `${written} ${fault} in ${path}, and this kustomization does not override it`;
  return [{ ...site, name, about, message, severity }];
}

export class Overrides {
  readonly outputs: Outputs;
  /** The top-level kustomizations that reach an origin, or a kustomization. */
  private readonly tops = new Map<Origin | Kustomization, Kustomization[]>();
  private readonly decided = new Map<Origin, Reference>();

  constructor(private readonly view: View<Facts>) {
    this.outputs = new Outputs(view);
    for (const [top, { images, kustomizations }] of this.outputs.tops) {
      for (const reached of [...images.keys(), ...kustomizations]) remember(this.tops, reached, () => []).push(top);
    }
  }

  reference(origin: Origin): Reference {
    return remember(this.decided, origin, () => {
      const reference = this.overridden(origin);
      const [built = reference] = allowBuilt(this.view, [reference]);
      return built;
    });
  }

  /**
   * A base's check knows only the overlays that its lock names, and may hold an image `allowed` on their word. So each
   * overlay answers for the images of other files that it leaves as they are.
   */
  liabilities(kustomization: Kustomization, isOwn: (origin: Origin) => boolean): Omit<Linked, 'references'> {
    if (kustomization.isComponent) return {};
    const { path } = kustomization.file;
    const left = [...this.outputs.of(kustomization).images].flatMap(([origin, { size }]) => (size > 0 ? [origin] : []));
    const open = left.map((origin) => this.reference(origin)).filter((reference) => !holdsPin(reference));
    const above = this.outputs.tops.has(kustomization) ? [] : pathsOf(this.tops.get(kustomization) ?? []);
    if (above.length > 0) {
      // Seen alone it would be top-level, and answer for what those above it override.
      const { sources, attest } = this.view.config;
      return open.length > 0 || sources.images || attest.length > 0 ? { witnesses: [{ path, witnesses: above }] } : {};
    }
    const foreign = left
      .filter((origin) => !isOwn(origin))
      .map((origin) => ({ about: this.reference(origin), site: { path, offset: this.wayTo(origin, kustomization) } }));
    return {
      witnesses: [{ path, witnesses: unique(open.flatMap(({ witnesses = [] }) => witnesses)) }],
      sources: foreign.flatMap(({ about: { name, source, path: origin }, site }) =>
        source ? [{ ...site, name, source, origin }] : [],
      ),
      notices: foreign.flatMap(({ about, site }) => leftAsItIs(about, site)),
    };
  }

  private asWritten(origin: Origin): Reference {
    return origin instanceof ImageEntry ? origin.reference(this.outputs.matched.get(origin) ?? new Set()) : origin;
  }

  private overridden(origin: Origin): Reference {
    const reference = this.asWritten(origin);
    const tops = this.tops.get(origin) ?? [];
    if (holdsPin(reference) || tops.length === 0) return reference;
    const witnesses = pathsOf(tops);
    if (tops.every((top) => this.outputs.of(top).images.get(origin)?.size === 0)) {
      const others = witnesses.length > 1 ? ` and ${witnesses.length - 1} more` : '';
      const reason = `overridden by every kustomization that reaches it: ${witnesses[0]}${others}`;
      // Nothing is pulled under this name. `[sources]` judges what replaces it.
      return { ...skip(reference, 'allowed', reason, witnesses), source: undefined };
    }
    const renamers = [...(this.outputs.renamers.get(origin) ?? [])];
    const heir = renamers.find((entry) => this.asWritten(entry).state === 'unpinnable');
    if (heir && reference.state === 'pinnable') {
      const reason = `${heir.file.path} would put its digest after another name; set newTag there`;
      return skip(reference, 'unpinnable', reason, witnesses);
    }
    // What an entry without a tag stands for depends on the kustomizations that use it.
    return origin instanceof ImageEntry && !origin.isComplete ? { ...reference, witnesses } : reference;
  }

  /** The offset of the item through which a kustomization reaches an origin. */
  private wayTo(origin: Origin, { listed }: Kustomization): number {
    const way = listed.find((each) => {
      const facts = each.role === 'transformer' ? undefined : this.outputs.factsOf(each);
      const inner = facts?.kustomization;
      if (inner && !inner.isComponent) return this.outputs.of(inner).images.has(origin);
      return [...(facts?.references ?? []), ...(inner?.images ?? []), ...(inner?.patched ?? [])].includes(origin);
    });
    return way?.scalar.start ?? 0;
  }
}
