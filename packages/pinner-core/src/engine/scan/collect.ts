// Adds what one ecosystem has linked to a scan. It applies `own`, built images and exemptions for them all.
import type { FindBuildFiles } from '../../image-builds/builders';
import type { Linked, Notice, Reader } from '../../model/ecosystem';
import { unlessBroken } from '../../model/error';
import type { SiteLocation } from '../../model/located';
import {
  isPinned,
  type PinnableReference,
  type Reference,
  siteKey,
  skip,
  type SourceSite,
} from '../../model/reference';
import { findExemption, listCoveringRules } from '../../policy/exemptions';
import { allowIfOwn } from '../../policy/own';
import { uniqueBy } from '../../util/collections';
import type { Workspace } from '../../workspace/workspace';
import { allowIfBuilt } from './built-images';
import type { SiteLocator } from './locate';
import type { Scan } from './result';

export interface CollectorOptions {
  readonly workspace: Workspace;
  readonly ecosystem: string;
  readonly locator: SiteLocator;
  /** Absent if no linked reference is pinnable, and there is no defect. */
  readonly reader?: Reader;
  readonly today: string;
  /** Absent if no linked image lacks a digest. */
  readonly findBuildFiles?: FindBuildFiles;
}

export class Collector {
  private readonly locator: SiteLocator;
  /** The references and sources that have been added, by `siteKey`. */
  private readonly locations = new Map<string, SiteLocation>();

  constructor(
    private readonly scan: Scan,
    private readonly options: CollectorOptions,
  ) {
    this.locator = options.locator;
  }

  private get reader(): Reader {
    if (!this.options.reader) throw new Error('a pinnable reference or a defect has no reader');
    return this.options.reader;
  }

  /** References come first, so that their ids do not depend on the sources and notices around them. */
  add(linked: Linked): void {
    this.addReferences(linked);
    const reported = new Set(this.locations.keys());
    this.addSources([...(linked.sources ?? []), ...this.addInherited(linked, reported)]);
    this.addNotices(linked, reported);
    this.addDefects(linked);
    for (const { path, witnesses } of linked.witnesses ?? []) this.addWitnesses(path, witnesses);
    for (const call of linked.calls ?? []) this.scan.calls.push(call);
    for (const stack of linked.stacks ?? []) this.scan.stacks.push(stack);
    if (linked.findChartValues) this.scan.chartValueFinders.push(linked.findChartValues);
  }

  private addReferences({ references }: Linked): void {
    const { workspace } = this.options;
    for (const [reference, location] of this.locator.locate(references.map((each) => this.applyAllowances(each)))) {
      const { name, path, span, source } = reference;
      const base = { ...location, project: workspace.projects.forFile(path) };
      this.scan.references.push(
        reference.state === 'pinnable'
          ? { ...base, reference, reader: this.reader, target: this.reader.target(reference) }
          : { ...base, reference },
      );
      if (source) this.scan.sources.push({ ...location, name, path, span, source });
      this.locations.set(siteKey(reference), location);
      this.addWitnesses(path, reference.witnesses);
    }
  }

  /** Records the witnesses of the inherited references, and returns the sources of those that are not reported. */
  private addInherited({ inherited = [] }: Linked, reported: ReadonlySet<string>): SourceSite[] {
    return inherited.flatMap(({ path, span, reference: linked }) => {
      const reference = allowIfBuilt(linked, this.options.findBuildFiles);
      const { name, source } = allowIfOwn(linked, this.options.workspace.config);
      if (!isPinned(reference)) this.addWitnesses(path, this.applyPinnedOnlyWith(reference).witnesses);
      if (!source || reported.has(siteKey(reference))) return [];
      const originPin = reference.state === 'pinnable' ? reference.pin : undefined;
      return [{ name, path, span, source, origin: reference.path, originPin }];
    });
  }

  /** Sources at one site share its id, so that policy reports the site once. */
  private addSources(sources: readonly SourceSite[]): void {
    const unlocated = uniqueBy(sources, siteKey).filter((site) => !this.locations.has(siteKey(site)));
    for (const [site, location] of this.locator.locate(unlocated)) this.locations.set(siteKey(site), location);
    for (const site of sources) {
      const location = this.locations.get(siteKey(site));
      if (location) this.scan.sources.push({ ...site, ...location });
    }
  }

  private addNotices({ notices = [] }: Linked, reported: ReadonlySet<string>): void {
    const needed = notices.flatMap((notice): Notice[] => {
      const { about } = notice;
      if (!about) return [notice];
      if (!this.options.workspace.has(about.path) || reported.has(siteKey(about))) return [];
      const { state } = this.applyAllowances(about);
      if (state === 'allowed') return [];
      // `pin` will not pin the reference after all, so it could never clear a finding.
      return [state === about.state ? notice : { ...notice, severity: 'strict' }];
    });
    for (const [notice, location] of this.locator.locate(needed)) this.scan.notices.push({ ...notice, ...location });
  }

  private addDefects({ defects = [] }: Linked): void {
    for (const [defect, location] of this.locator.locate(defects))
      this.scan.defects.push({ ...defect, ...location, reader: this.reader });
  }

  private addWitnesses(path: string, witnesses: readonly string[] = []): void {
    const { ecosystem, workspace } = this.options;
    const project = workspace.projects.forFile(path);
    for (const witness of witnesses) {
      if (workspace.projects.forFile(witness) !== project)
        this.scan.witnesses.push({ ecosystem, project, path: witness });
    }
  }

  /** Allows an own, built or exempt reference. An exemption does not apply to a pin, which is still locked. */
  private applyAllowances(linked: Reference): Reference {
    const { ecosystem, workspace, today, findBuildFiles } = this.options;
    const reference = allowIfBuilt(allowIfOwn(linked, workspace.config), findBuildFiles);
    const rules = listCoveringRules(ecosystem, linked, workspace.config);
    for (const rule of rules) this.scan.matchedExemptions.add(rule);
    if (reference.state === 'allowed' || isPinned(reference)) return reference;
    const file = unlessBroken(() => workspace.files.read(reference.path)) ?? { path: reference.path, text: '' };
    const reason = findExemption(reference, file, rules, today);
    if (reason !== undefined) return skip(reference, 'allowed', reason);
    const blocker = reference.state === 'pinnable' ? this.findWriteBlocker(reference) : undefined;
    if (!blocker) return this.applyPinnedOnlyWith(reference);
    return skip(reference, 'unpinnable', blocker, reference.witnesses);
  }

  private findWriteBlocker({ path, destination = path }: PinnableReference): string | undefined {
    const blocker = unlessBroken(() => this.options.workspace.files.findWriteBlocker(destination));
    return blocker && `${destination === path ? '' : `${destination}: `}${blocker.message}: ${blocker.hint}`;
  }

  private applyPinnedOnlyWith(reference: Reference): Reference {
    for (const { reference: other, reason, witnesses: own = [] } of (reference.state === 'pinnable' &&
      reference.pinnedOnlyWith) ||
      []) {
      const { state, witnesses = [] } = this.applyAllowances(other);
      if (state !== 'pinnable')
        return skip(reference, 'unpinnable', reason, [...(reference.witnesses ?? []), ...own, ...witnesses]);
    }
    return reference;
  }
}
