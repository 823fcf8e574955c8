// Decides the state of each reference, given the kustomizations that override it.
import type { InheritedReference, Linked, Notice, View } from '../../model/ecosystem';
import { isPinned, type PinnableReference, type Reference, skip, type SkippedReference } from '../../model/reference';
import { isInSkippedFolder } from '../../model/skipped-folders';
import { NO_SPAN, type Span } from '../../model/text';
import { remember, unique } from '../../util/collections';
import { reportAtIncluder } from '../shared/unscanned-reference';
import type { BuildInputs } from './build/inputs';
import { Conflicts } from './conflicts';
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

const floatsInSkippedFolder = ({ reference }: InheritedReference): boolean =>
  isInSkippedFolder(reference.path) && reference.state !== 'allowed' && !isPinned(reference);

/** No scan enters a folder such as `vendor/`, so the kustomization that builds the image reports it. */
const toVendoredImage = ({ reference, ...site }: InheritedReference): SkippedReference =>
  reportAtIncluder(reference, site, 'list it under `images` with a newTag');

export class Overrides {
  readonly outputs: Outputs;
  readonly conflicts: Conflicts;
  /** For each origin or kustomization, the top-level kustomizations that include it. */
  private readonly topLevelUsers = new Map<Origin | Kustomization, Kustomization[]>();
  private readonly references = new Map<Origin, Reference<Data>>();

  constructor(
    private readonly view: View<Facts>,
    inputs: BuildInputs,
  ) {
    this.outputs = new Outputs(view, inputs);
    this.conflicts = new Conflicts(inputs, new Set(listPaths([...this.outputs.topLevel.keys()])));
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
  reportInherited(kustomization: Kustomization, isOwn: (origin: Origin) => boolean): Partial<Linked<never>> {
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
    const all = kept.map(inherit);
    return {
      references: all.filter(floatsInSkippedFolder).map(toVendoredImage),
      inherited: all.filter((each) => !floatsInSkippedFolder(each)),
      notices: ofOtherFiles.map(inherit).flatMap(toNotOverriddenNotice),
    };
  }

  private toWrittenReference(origin: Origin): Reference<Data> {
    if (!(origin instanceof ImageEntry)) return origin;
    const matched = [
      ...(this.outputs.matched.get(origin) ?? []),
      ...(origin.keepsDigest ? this.conflicts.listRenamedImages(origin) : []),
    ];
    return toEntryReference(origin, new Set(matched));
  }

  private applyOverrides(origin: Origin): Reference<Data> {
    const reference = this.toWrittenReference(origin);
    if (isPinned(reference)) return reference;
    const topLevel = this.topLevelUsers.get(origin) ?? [];
    const witnesses = listPaths(topLevel);
    if (topLevel.length > 0 && topLevel.every((top) => this.outputs.build(top).images.get(origin)?.size === 0)) {
      const others = witnesses.length > 1 ? ` and ${witnesses.length - 1} more` : '';
      const reason = `overridden by every kustomization that reaches it: ${witnesses[0]}${others}`;
      // Nothing is pulled under this name, so `[sources]` checks the replacement instead.
      return { ...skip(reference, 'allowed', reason, witnesses), source: undefined };
    }
    // The image of an entry without a tag depends on the kustomizations that use the entry.
    const located = origin instanceof ImageEntry && !origin.setsTagOrDigest ? { ...reference, witnesses } : reference;
    // Cache it first, so that entries that rename each other's images do not recurse.
    this.references.set(origin, located);
    return located.state === 'pinnable' ? this.applyConflicts(located, witnesses) : located;
  }

  /** Declines an image whose digest would change what some build gives. */
  applyConflicts(reference: PinnableReference<Data>, topLevel: readonly string[] = []): Reference<Data> {
    const objection = this.conflicts.findObjection(reference);
    if (objection) return skip(reference, 'unpinnable', objection.reason, [...topLevel, ...objection.witnesses]);

    const renamers = this.conflicts.listLastRenamers(reference);
    const entries = unique(renamers.map(({ entry }) => entry));
    if (entries.length === 0) return reference;
    // An entry that only renames keeps this image's digest, unless the same run gives it one of its own.
    const witnesses = [...topLevel, ...renamers.map(({ builtBy }) => builtBy)];
    const pinnedOnlyWith = [];
    for (const entry of entries) {
      const { path } = entry.file;
      const other = this.getReference(entry);
      const harm = `${path} would put its digest after another name`;
      const reason = `${harm}; set newTag there`;
      if (other.state !== 'pinnable') return skip(reference, 'unpinnable', reason, witnesses);
      if (!this.view.own.has(path) && this.view.own.has(reference.path))
        return skip(reference, 'unpinnable', `${harm}; pin that file first, or in the same run`, witnesses);
      pinnedOnlyWith.push({ reference: other, reason });
    }
    return { ...reference, witnesses, pinnedOnlyWith };
  }

  /** For each origin, the first item of the kustomization's lists that leads to it. */
  private findListingItems({ listed }: Kustomization): Map<Origin, Span> {
    const items = new Map<Origin, Span>();
    for (const item of listed) {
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
