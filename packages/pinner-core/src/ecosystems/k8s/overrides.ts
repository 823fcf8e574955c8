// What the kustomizations make of each reference.
import type { InheritedReference, Linked, Notice, View } from '../../model/ecosystem';
import { isPinned, type Reference, skip } from '../../model/reference';
import { NO_SPAN, type Span } from '../../model/text';
import { remember } from '../../util/collections';
import { entryReference } from './entry-reference';
import type { Data, Facts } from './facts';
import { ImageEntry } from './image-entry';
import type { Kustomization } from './kustomization';
import { type Origin, Outputs } from './outputs';

const pathsOf = (kustomizations: readonly Kustomization[]): string[] => kustomizations.map(({ file }) => file.path);

function notOverriddenNotice({ reference: about, ...site }: InheritedReference): Notice[] {
  const { name, written, state, path } = about;
  if (state === 'allowed' || isPinned(about)) return [];
  const [fault, severity] =
    state === 'pinnable' ? (['floats', 'finding'] as const) : (['cannot be pinned', 'strict'] as const);
  const message = `${written} ${fault} in ${path}, and this kustomization does not override it`;
  return [{ ...site, code: 'inherited-reference', name, about, message, severity }];
}

export class Overrides {
  readonly outputs: Outputs;
  /** The top-level kustomizations that reach an origin, or a kustomization. */
  private readonly tops = new Map<Origin | Kustomization, Kustomization[]>();
  private readonly decided = new Map<Origin, Reference<Data>>();

  constructor(private readonly view: View<Facts>) {
    this.outputs = new Outputs(view);
    for (const [top, { images, kustomizations }] of this.outputs.tops) {
      for (const reached of [...images.keys(), ...kustomizations]) remember(this.tops, reached, () => []).push(top);
    }
  }

  reference(origin: Origin): Reference<Data> {
    return remember(this.decided, origin, () => this.overridden(origin));
  }

  /**
   * A base's check knows only the overlays that its lock names, and may allow an image because those override it. A new
   * overlay that does not would go unnoticed. So each top-level kustomization reports the images that it inherits.
   */
  reportInherited(kustomization: Kustomization, isOwn: (origin: Origin) => boolean): Omit<Linked, 'references'> {
    if (kustomization.isComponent) return {};
    const { path } = kustomization.file;
    const kept = [...this.outputs.of(kustomization).images].flatMap(([origin, { size }]) => (size > 0 ? [origin] : []));
    const above = this.outputs.tops.has(kustomization) ? [] : pathsOf(this.tops.get(kustomization) ?? []);
    if (above.length > 0) {
      // Without witnesses its check would take it for top-level, and report images that those above it override.
      const { sources, attest } = this.view.config;
      const matters = kept.some((origin) => !isPinned(this.reference(origin))) || sources.images || attest.length > 0;
      return matters ? { witnesses: [{ path, witnesses: above }] } : {};
    }
    const items = this.findListingItems(kustomization);
    const inherit = (origin: Origin): InheritedReference => {
      return { path, span: items.get(origin) ?? NO_SPAN, reference: this.reference(origin) };
    };
    const ofOtherFiles = kept.filter((origin) => !isOwn(origin));
    return { inherited: kept.map(inherit), notices: ofOtherFiles.map(inherit).flatMap(notOverriddenNotice) };
  }

  private asWritten(origin: Origin): Reference<Data> {
    return origin instanceof ImageEntry
      ? entryReference(origin, this.outputs.matched.get(origin) ?? new Set())
      : origin;
  }

  private overridden(origin: Origin): Reference<Data> {
    const reference = this.asWritten(origin);
    const tops = this.tops.get(origin) ?? [];
    if (isPinned(reference) || tops.length === 0) return reference;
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

  /** For each origin, the first item of the kustomization's lists that leads to it. */
  private findListingItems({ listed }: Kustomization): Map<Origin, Span> {
    const items = new Map<Origin, Span>();
    for (const item of listed.filter(({ role }) => role !== 'transformer')) {
      const facts = this.outputs.factsOf(item);
      const inner = facts?.kustomization;
      const origins =
        inner && !inner.isComponent
          ? this.outputs.of(inner).images.keys()
          : [...(facts?.references ?? []), ...(inner?.images ?? []), ...(inner?.patched ?? [])];
      for (const origin of origins) remember(items, origin, () => item.scalar);
    }
    return items;
  }
}
