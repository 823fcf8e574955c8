// The images of values files and of inline values, across the releases that use them.
import type { Defect, Linked, Notice, View } from '../../../model/ecosystem';
import type { LockEntry } from '../../../model/lock';
import {
  isFloating,
  type PinnableReference,
  type Reference,
  type Site,
  type SkippedReference,
  type SourceSite,
} from '../../../model/reference';
import type { YamlEntry, YamlScalar } from '../../../syntax/yaml';
import { formatImage } from '../../../targets/image-name';
import { groupBy, remember, unique, uniqueBy } from '../../../util/collections';
import { folderOf, nameOf } from '../../../util/paths';
import { isChartTemplate } from '../../shared/manifest-filter';
import { dedupeByPosition } from '../../shared/yaml-image';
import { findEnclosingChart } from '../chart';
import type { Facts } from '../extract';
import { CHART, isValuesFile } from '../files';
import type { Release, Use } from '../releases/release';
import type { Releases } from '../releases/releases';
import type { Charts } from './charts';
import { findConflict, findInspection, toDefect, type ValuesRepair } from './conflicts';
import type { Values } from './document';
import type { ValuesImage } from './image';
import { listImageParts, listRegistries } from './image-parts';
import { Images } from './images';
import { type DigestHolder, Inheritance } from './inheritance';
import { listKeys } from './layout';
import { findCurrentPlacement, type MapLocation } from './placement';
import { unmask } from './read-only';
import { toValuesReference } from './reference';
import type { ValuesImageData } from './rewrite';
import { findSite } from './site';
import { TemplateImages } from './template-images';
import { UnclaimedFiles } from './unclaimed';

/** An image as one release sees it. */
interface UsedImage {
  readonly image: ValuesImage;
  readonly use: Use;
}

const hasName = ({ mapContext, layout }: ValuesImage): boolean => Boolean(mapContext.mergedValue(layout.repository));

const relocate = <T extends Site>({ listedAt }: Values, sites: T[]): T[] =>
  listedAt ? sites.map((site) => ({ ...site, span: listedAt, ignoreCommentOffsets: undefined })) : sites;

const withActions = <T extends Reference>({ file, isListed }: Values, reference: T): T =>
  isListed ? { ...reference, name: unmask(file, reference.name), written: unmask(file, reference.written) } : reference;

export class ValuesLinker {
  private readonly view: View<Facts>;
  private readonly charts: Charts;
  private readonly unclaimed: UnclaimedFiles;
  private readonly images: Images;
  private readonly templateImages: TemplateImages;
  private readonly inheritance: Inheritance;
  private readonly usedImages = new Map<Values, UsedImage[]>();
  private readonly meantImages = new Map<Values, UsedImage[]>();

  constructor(private readonly releases: Releases) {
    this.view = releases.view;
    this.charts = releases.charts;
    this.unclaimed = new UnclaimedFiles(releases);
    this.images = new Images(this.charts);
    this.templateImages = new TemplateImages(this.charts);
    this.inheritance = new Inheritance(this.images, {
      findUses: (values) => this.releases.findUses(values),
      listEditableImages: (values) =>
        this.isReported(values) && !values.access ? this.listUsedImages(values).map(({ image }) => image) : [],
    });
  }

  link(): Required<
    Pick<Linked<ValuesImageData, ValuesRepair>, 'references' | 'sources' | 'defects' | 'notices' | 'witnesses'>
  > {
    const own = [...this.view.own.keys()].flatMap((path) => this.releases.listUsedValues(path));
    const declared = this.releases.listDeclared().filter(({ site }) => site && this.view.own.has(site.path));
    const used = own.flatMap((values) => this.releases.findUses(values).map(({ release }) => release));
    const reported = own.filter((values) => this.isReported(values));
    const charts = [...this.view.own.keys()].filter((path) => nameOf(path) === CHART).map(folderOf);
    return {
      references: [
        ...reported.flatMap((values) =>
          relocate(values, [...this.listReferences(values), ...this.listOtherReferences(values)]).map((each) =>
            withActions(values, each),
          ),
        ),
        ...charts.flatMap((chart) => this.templateImages.listBuiltIn(chart)),
      ],
      sources: reported.flatMap((values) => relocate(values, this.listRemoteRegistries(values))),
      defects: this.listDefects(unique([...used, ...declared])),
      notices: declared.flatMap((release) => this.reportNamedFiles(release)),
      witnesses: declared.map((release) => ({
        path: release.site?.path ?? '',
        witnesses: this.listWitnesses(release),
      })),
    };
  }

  private isReported({ file, access, isListed }: Values): boolean {
    const isVisible = !access || access === 'encrypted' || isListed === true;
    return isVisible && this.view.own.has(file.path) && !isChartTemplate(this.view, file.path);
  }

  /** The scalars that belong to an image whose name is known. */
  private listImageScalars(values: Values): Set<YamlScalar> {
    const images = this.listDistinctImages(values).flatMap(({ image }) => (hasName(image) ? [image] : []));
    return new Set(
      images.flatMap((image) => listKeys(image.layout).flatMap((key) => image.ownEntry(key)?.value.scalar ?? [])),
    );
  }

  private listRemoteRegistries(values: Values): SourceSite[] {
    if (!/registry|hub/i.test(values.file.text)) return [];
    const uses = this.releases.findUses(values).filter(({ release }) => release.kind !== 'possible');
    if (!this.isKnownToBeValues(values, uses)) return [];
    const charts = unique(uses.map(({ own }) => own.merged.chart));
    return listRegistries(values, this.listImageScalars(values), (path) =>
      charts.some((chart) => chart === undefined || this.charts.findConsumers(chart, path, []).anyRemote),
    );
  }

  /** The images that the keys of the values do not show in full. */
  private listOtherReferences(values: Values): SkippedReference[] {
    const uses = this.releases.findUses(values).filter(({ release }) => release.kind !== 'possible');
    const firstUses = [...groupBy(uses, ({ own }) => own.merged).values()].flatMap((group) => group.slice(0, 1));
    const inTemplates = firstUses.flatMap(({ own, release: { witnesses } }) =>
      this.templateImages.listSetBy(own).map((reference) => ({ ...reference, witnesses })),
    );
    const parts = values.isListed ? listImageParts(values, this.listImageScalars(values)) : [];
    return uniqueBy([...inTemplates, ...parts], ({ span, source }) => `${span.start} ${source?.names[0]}`);
  }

  /** The images that the values set or change, once for each release. */
  private listUsedImages(values: Values): UsedImage[] {
    return remember(this.usedImages, values, () => {
      const uses = this.releases.findUses(values).filter(({ release }) => release.kind !== 'possible');
      const overridesOnly = !this.isKnownToBeValues(values, uses);
      const distinct = [...groupBy(uses, ({ own }) => own.merged).values()].flatMap((group) => group.slice(0, 1));
      // A chart's defaults mean what they mean in the chart itself.
      const isDefaults = distinct[0]?.own.merged.overrides.length === 0;
      return distinct
        .slice(0, isDefaults ? 1 : undefined)
        .flatMap((use) => this.images.listSetOrChanged(use, overridesOnly).map((image) => ({ image, use })));
    });
  }

  /** A file that nothing names may be of another kind, unless its name or all its keys show that it holds values. */
  private isKnownToBeValues({ file, root }: Values, uses: readonly Use[]): boolean {
    if (nameOf(file.path).includes('values') || uses.some(({ release }) => release.kind === 'declared')) return true;
    const { chart, overrides = [] } = uses[0]?.own.merged ?? {};
    const base = chart === undefined ? overrides[0] : this.charts.readDefaults(chart);
    const subcharts = chart === undefined ? [] : this.charts.listSubcharts(chart).map(({ key }) => key);
    const fits = ({ key, value }: YamlEntry): boolean => {
      const other = base?.root.get(key.value);
      return other ? !(other.isMap && value.scalar?.value) : ['global', ...subcharts].includes(key.value);
    };
    return root.isMap && root.entries.every(fits);
  }

  /** Each image once, as the release sees it that its pin was made for, or else as the likeliest release does. */
  private listDistinctImages(values: Values): UsedImage[] {
    return remember(this.meantImages, values, () =>
      [...groupBy(this.listUsedImages(values), ({ image }) => image.id).values()].flatMap((group) => {
        const valid = uniqueBy(group, ({ image }) => image.evaluate().text).filter(
          ({ image }) => image.evaluate().image,
        );
        const locked = valid.length > 1 ? this.findLocked(valid) : undefined;
        return locked ?? valid[0] ?? group.slice(0, 1);
      }),
    );
  }

  /** Under `trust_exact` a bot may have changed the pin since, so the name that is locked for the file also counts. */
  private findLocked(candidates: readonly UsedImage[]): UsedImage | undefined {
    const locked = candidates.find(({ image }) => this.isLocked(image));
    if (locked || !this.view.config.pinning.trust_exact) return locked;
    return candidates.find(({ image }) =>
      this.listLockEntries(image).some(({ name }) => name === image.evaluate().image?.name),
    );
  }

  private listLockEntries(image: ValuesImage): LockEntry[] {
    const { path } = findSite(image);
    return this.view.listLockEntries(path).filter((entry) => entry.path === path);
  }

  /** Whether the image has a digest that the lock holds for it, or under `trust_exact` holds for no other image. */
  private isAccepted(image: ValuesImage): boolean {
    if (this.isLocked(image)) return true;
    const digest = findCurrentPlacement(image)?.currentDigest;
    if (digest === undefined || !this.view.config.pinning.trust_exact) return false;
    return !this.listLockEntries(image).some(({ pinned }) => pinned.endsWith(digest));
  }

  private isLocked(image: ValuesImage): boolean {
    const [parsed, digest] = [image.evaluate().image, findCurrentPlacement(image)?.currentDigest];
    if (!parsed || digest === undefined) return false;
    const site = { ...findSite(image), name: parsed.name };
    return this.view.isLocked(site, formatImage({ ...parsed, digest }));
  }

  private listReferences(values: Values): Reference<ValuesImageData>[] {
    const references = this.listDistinctImages(values)
      .filter(({ image }) => !values.isListed || hasName(image))
      .map((used) => ({ used, reference: this.toReference(used) }));
    const isWritten = ({ used }: (typeof references)[number]): boolean => used.image.hasOwnEntries;
    // Aliases can make several images share one value. Skipped references come first, so that they win.
    const isPinnable = ({ state }: Reference): number => Number(state === 'pinnable');
    const written = references.filter(isWritten).map(({ reference }) => reference);
    return [
      ...dedupeByPosition(written.sort((a, b) => isPinnable(a) - isPinnable(b))),
      ...references.filter((each) => !isWritten(each)).map(({ reference }) => reference),
    ];
  }

  private toReference({ image, use }: UsedImage): Reference<ValuesImageData> {
    const { values, consumers } = image.mapContext;
    const uses = this.releases.findUses(values);
    const findInheritingReleases = (
      key: string,
      among: readonly Use[],
    ): ReturnType<Inheritance['findInheritingReleases']> =>
      this.inheritance.findInheritingReleases({ image, key }, among);
    const findIn = (key: string, among: readonly Use[]): string | undefined =>
      findInheritingReleases(key, among)
        .map((heir) => findConflict(heir, { image, key }))
        .find(Boolean);
    const reference = toValuesReference(image, {
      settings: this.view.config.helm,
      listRelated: () => this.listRelated(image, use, uses),
      schemas: consumers.map(({ folder }) => this.charts.readSchema(folder)),
      findConflict: (key) =>
        findInspection({ image, key }, uses) ??
        findIn(key, uses) ??
        findIn(key, this.releases.findUnscannedUses(values)) ??
        this.unclaimed.findConflict({ image, key }),
      listResets: (key) =>
        findInheritingReleases(key, [...uses, ...this.releases.findUnscannedUses(values)]).flatMap(
          ({ resets }) => resets,
        ),
    });
    const all = (): string[] => [
      ...uses.flatMap(({ release }) => release.witnesses),
      ...this.releases.listParentFiles(values),
    ];
    return { ...reference, witnesses: unique(reference.state === 'unpinnable' ? all() : use.release.witnesses) };
  }

  /** The image's map in each tree of values that may be merged with it. */
  private listRelated(image: ValuesImage, use: Use, uses: readonly Use[]): MapLocation[] {
    const { values, path, consumers } = image.mapContext;
    return [
      ...[values, ...use.own.merged.overrides].map((other) => ({ values: other, path })),
      ...uses.flatMap(({ above }) => above.map((step) => ({ values: step.values, path: [...step.prefix, ...path] }))),
      ...consumers.flatMap((consumer) =>
        this.releases.listValuesOf(consumer.folder).map((other) => ({ values: other, path: consumer.path })),
      ),
    ];
  }

  /** The digests that some values have now. */
  private listDigests(values: Values): DigestHolder[] {
    if (values.access || !values.hasDigests) return [];
    return this.listDistinctImages(values).flatMap(({ image }) => {
      const placement = image.evaluate().image && findCurrentPlacement(image);
      return placement ? [{ image, key: placement.kind === 'key' ? placement.key : image.tagKey }] : [];
    });
  }

  private listDefects(releases: readonly Release[]): Defect<ValuesRepair>[] {
    // A file that is declared to be used with others need not be right on its own.
    const isReal = ({ kind, overrides }: Release): boolean =>
      kind === 'declared' ||
      (kind === 'implied' && overrides.slice(-1).every(({ file }) => this.releases.findNaming(file.path).length === 0));
    const defects = releases
      .filter(isReal)
      .flatMap((release) =>
        [...this.releases.indexUses(release)].flatMap(([values, uses]) =>
          this.listDigests(values).flatMap((holder) =>
            this.inheritance
              .findInheritingReleases(holder, uses)
              .flatMap((heir) => toDefect(heir, holder, (path) => this.view.own.has(path)) ?? []),
          ),
        ),
      );
    return uniqueBy(defects, ({ path, span, message, hint }) => [path, span.start, message, hint].join('\0'));
  }

  /** The values of a release in files outside this scan, unless their name and place already imply that release. */
  private listNamedFiles({ chart, overrides }: Release): Values[] {
    const isImplied = (path: string, at: number): boolean =>
      at === 0 && isValuesFile(path) && findEnclosingChart(this.view, path) === chart;
    return overrides.filter(
      ({ file: { path }, access }, at) => !access && !this.view.own.has(path) && !isImplied(path, at),
    );
  }

  private listWitnesses(release: Release): string[] {
    const others = this.listNamedFiles(release).flatMap((values) => this.releases.findUses(values));
    return [release, ...others.map((use) => use.release)].flatMap(({ witnesses }) => witnesses);
  }

  /**
   * The project of a named file may not know of the release yet. So the release's project reports each image of the
   * file that floats, or whose digest is locked for another image than the release makes of it.
   */
  private reportNamedFiles(release: Release): Notice[] {
    const { site } = release;
    if (!site) return [];
    const isUnlocked = ({ data }: PinnableReference<ValuesImageData>): boolean => !this.isAccepted(data.valuesImage);
    const describe = (about: Reference): string => `${about.written} ${isFloating(about) ? 'floats' : 'is not locked'}`;
    return this.listNamedFiles(release)
      .flatMap((values) => this.listReferences(values))
      .filter((reference) => reference.state === 'pinnable' && isUnlocked(reference))
      .map((about) => ({
        ...site,
        code: 'inherited-reference',
        severity: 'finding',
        message: `${describe(about)} in ${about.path}, which holds values of this release`,
        name: about.name,
        about,
      }));
  }
}
