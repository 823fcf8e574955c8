// Decides the state of each reference, given the kustomizations that override it.
import type { InheritedReference, Linked, Notice, View } from '../../model/ecosystem';
import { isPinned, type Reference, skip } from '../../model/reference';
import { NO_SPAN, type Span } from '../../model/text';
import { remember } from '../../util/collections';
import { toEntryReference } from './entry-reference';
import type { Data, Facts } from './facts';
import { ImageEntry } from './image-entry';
import type { Kustomization } from './kustomization';
import { type Origin, Outputs } from './outputs';

const listPaths = (kustomizations: readonly Kustomization[]): string[] => kustomizations.map(({ file }) => file.path);

function toNotOverriddenNotice({ reference: about, ...site }: InheritedReference): Notice[] {
  const { name, written, state, path } = about;
  if (state === 'allowed' || isPinned(about)) return [];
  const [problem, severity] =
    state === 'pinnable' ? (['floats', 'finding'] as const) : (['cannot be pinned', 'strict'] as const);
  const message = `${written} ${problem} in ${path}, and this kustomization does not override it`;
  return [{ ...site, code: 'inherited-reference', name, about, message, severity }];
}

export class Overrides {
  readonly outputs: Outputs;
  /** For each origin or kustomization, the top-level kustomizations that include it. */
  private readonly topLevelUsers = new Map<Origin | Kustomization, Kustomization[]>();
  private readonly references = new Map<Origin, Reference<Data>>();

  constructor(private readonly view: View<Facts>) {
    this.outputs = new Outputs(view);
    for (const [top, { images, kustomizations }] of this.outputs.topLevel) {
      for (const included of [...images.keys(), ...kustomizations])
        remember(this.topLevelUsers, included, () => []).push(top);
    }
  }

  getReference(origin: Origin): Reference<Data> {
    return remember(this.references, origin, () => this.applyOverrides(origin));
  }

  /**
   * Each top-level kustomization reports the images that it inherits. The check of a base knows only the overlays in
   * its lock, and may allow an image because they all override it. A new overlay that does not would go unnoticed.
   */
  reportInherited(kustomization: Kustomization, isOwn: (origin: Origin) => boolean): Omit<Linked, 'references'> {
    if (kustomization.isComponent) return {};
    const { path } = kustomization.file;
    const kept = [...this.outputs.build(kustomization).images].flatMap(([origin, { size }]) =>
      size > 0 ? [origin] : [],
    );
    const overlays = this.outputs.topLevel.has(kustomization)
      ? []
      : listPaths(this.topLevelUsers.get(kustomization) ?? []);
    if (overlays.length > 0) {
      // Without witnesses, `check` would treat it as top-level, and report images that its overlays override.
      const { sources, attest } = this.view.config;
      const needsWitnesses =
        kept.some((origin) => !isPinned(this.getReference(origin))) || sources.images || attest.length > 0;
      return needsWitnesses ? { witnesses: [{ path, witnesses: overlays }] } : {};
    }
    const items = this.findListingItems(kustomization);
    const inherit = (origin: Origin): InheritedReference => {
      return { path, span: items.get(origin) ?? NO_SPAN, reference: this.getReference(origin) };
    };
    const ofOtherFiles = kept.filter((origin) => !isOwn(origin));
    return { inherited: kept.map(inherit), notices: ofOtherFiles.map(inherit).flatMap(toNotOverriddenNotice) };
  }

  private toWrittenReference(origin: Origin): Reference<Data> {
    return origin instanceof ImageEntry
      ? toEntryReference(origin, this.outputs.matched.get(origin) ?? new Set())
      : origin;
  }

  private applyOverrides(origin: Origin): Reference<Data> {
    const reference = this.toWrittenReference(origin);
    const topLevel = this.topLevelUsers.get(origin) ?? [];
    if (isPinned(reference) || topLevel.length === 0) return reference;
    const witnesses = listPaths(topLevel);
    if (topLevel.every((top) => this.outputs.build(top).images.get(origin)?.size === 0)) {
      const others = witnesses.length > 1 ? ` and ${witnesses.length - 1} more` : '';
      const reason = `overridden by every kustomization that reaches it: ${witnesses[0]}${others}`;
      // Nothing is pulled under this name, so `[sources]` checks the replacement instead.
      return { ...skip(reference, 'allowed', reason, witnesses), source: undefined };
    }
    const renamingEntries = [...(this.outputs.renamingEntries.get(origin) ?? [])];
    const unpinnableEntry = renamingEntries.find((entry) => this.toWrittenReference(entry).state === 'unpinnable');
    if (unpinnableEntry && reference.state === 'pinnable') {
      const reason = `${unpinnableEntry.file.path} would put its digest after another name; set newTag there`;
      return skip(reference, 'unpinnable', reason, witnesses);
    }
    // The image of an entry without a tag depends on the kustomizations that use the entry.
    return origin instanceof ImageEntry && !origin.setsTagOrDigest ? { ...reference, witnesses } : reference;
  }

  /** For each origin, the first item of the kustomization's lists that leads to it. */
  private findListingItems({ listed }: Kustomization): Map<Origin, Span> {
    const items = new Map<Origin, Span>();
    for (const item of listed.filter(({ role }) => role !== 'transformer')) {
      const facts = this.outputs.readFacts(item);
      const inner = facts?.kustomization;
      const origins =
        inner && !inner.isComponent
          ? this.outputs.build(inner).images.keys()
          : [...(facts?.references ?? []), ...(inner?.images ?? []), ...(inner?.inlinePatchImages ?? [])];
      for (const origin of origins) remember(items, origin, () => item.scalar);
    }
    return items;
  }
}
