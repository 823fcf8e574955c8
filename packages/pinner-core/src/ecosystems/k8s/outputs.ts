// Follows each image through the kustomizations, as `kustomize build` would.
import type { View } from '../../model/ecosystem';
import { LIMITS } from '../../model/limits';
import { groupBy, once, remember } from '../../util/collections';
import { findTemplatedValues } from '../shared/yaml-image';
import type { BuildInputs } from './build/inputs';
import { type Facts, readListedFacts } from './facts';
import { ImageEntry, splitImage, toMatchedName } from './image-entry';
import type { FieldSpec, ImageReference } from './image-fields';
import type { Kustomization, ListedPath } from './kustomization';
import { WrittenImages } from './written-images';

/** Where an image is written: in an object or a patch, by a step that copies it, or in an entry of `images`. */
export type Origin = ImageReference | ImageEntry;

/** What a kustomization builds. */
export class Output {
  /** Each origin in the build, with the images that still come from it. An empty set means that it is overridden. */
  readonly images = new Map<Origin, ReadonlySet<string>>();
  readonly kustomizations = new Set<Kustomization>();
  readonly files = new Set<string>();
  /** The further fields that `configurations` let `images` change. */
  readonly imageFields = new Set<FieldSpec>();
  hasUnknownObjects = false;
  private readonly originsByName = new Map<string, Set<Origin>>();

  /** Whether an entry of `images` can change the field that the origin stands in. */
  canOverride(origin: Origin): boolean {
    const field = origin instanceof ImageEntry ? undefined : origin.fieldSpec;
    const isNamedBy = ({ kind = field?.kind, path }: FieldSpec): boolean => path === field?.path && kind === field.kind;
    return !field || [...this.imageFields].some(isNamedBy);
  }

  add(origin: Origin, images: ReadonlySet<string> | readonly string[]): void {
    this.images.set(origin, new Set([...(this.images.get(origin) ?? []), ...images]));
    for (const image of images) remember(this.originsByName, splitImage(image).name, () => new Set()).add(origin);
  }

  /** The origins of the images that an entry may match. */
  listCandidates(entry: ImageEntry): Iterable<Origin> {
    const matchedName = toMatchedName(entry.name);
    return matchedName === undefined ? this.images.keys() : (this.originsByName.get(matchedName) ?? []);
  }

  include(base: Output): void {
    for (const [origin, images] of base.images) this.add(origin, images);
    for (const kustomization of base.kustomizations) this.kustomizations.add(kustomization);
    for (const path of base.files) this.files.add(path);
    for (const field of base.imageFields) this.imageFields.add(field);
    this.hasUnknownObjects ||= base.hasUnknownObjects;
  }
}

/** The outputs of the known kustomizations. A Component has none: it acts on the output that uses it. */
export class Outputs {
  /** The kustomizations that no other one includes. */
  readonly topLevel: ReadonlyMap<Kustomization, Output>;
  /** The images that each entry changes, in any output. */
  readonly matched = new Map<ImageEntry, Set<string>>();
  readonly written: WrittenImages;
  private readonly outputs = new Map<Kustomization, Output>();
  private readonly bases = new Set<Kustomization>();
  private readonly listedFacts = new Map<ListedPath, Facts | undefined>();

  constructor(
    private readonly view: View<Facts>,
    private readonly inputs: BuildInputs,
  ) {
    this.written = new WrittenImages(inputs);
    const all = [...view.withReferrers().values()].flatMap(({ kustomization }) => kustomization ?? []);
    const built = all.filter(({ isComponent }) => !isComponent).map((each) => [each, this.build(each)] as const);
    this.topLevel = new Map(built.filter(([kustomization]) => !this.bases.has(kustomization)));
  }

  build(kustomization: Kustomization, depth = 0): Output {
    let output = this.outputs.get(kustomization);
    if (output) return output;
    // Cache the output before filling it, so that a cycle of bases terminates.
    this.outputs.set(kustomization, (output = new Output()));
    this.applyKustomization(kustomization, output, new Set(), depth);
    for (const reference of this.written.list(kustomization)) output.add(reference, [reference.written]);
    return output;
  }

  readFacts(listed: ListedPath): Facts | undefined {
    return remember(this.listedFacts, listed, () => readListedFacts(this.view, listed));
  }

  private applyKustomization(
    kustomization: Kustomization,
    output: Output,
    applied: Set<Kustomization>,
    depth: number,
  ): void {
    if (applied.has(kustomization)) return;
    applied.add(kustomization);
    output.kustomizations.add(kustomization);
    output.hasUnknownObjects ||= kustomization.hasUnknownObjects;
    for (const field of this.inputs.getSpec(kustomization).imageFields) output.imageFields.add(field);
    for (const listed of kustomization.listed) {
      const facts = depth < LIMITS.nesting ? this.readFacts(listed) : undefined;
      const inner = facts?.kustomization;
      if (!facts) output.hasUnknownObjects = true;
      else if (inner?.isComponent) this.applyKustomization(inner, output, applied, depth + 1);
      else if (inner) {
        this.bases.add(inner);
        output.include(this.build(inner, depth + 1));
      } else {
        output.files.add(listed.path);
        for (const reference of facts.references) output.add(reference, [reference.written]);
      }
    }
    for (const reference of kustomization.inlinePatchImages) output.add(reference, [reference.written]);
    const inOtherKinds = once(() => groupBy(this.findImagesInOtherKinds(output), (image) => splitImage(image).name));
    for (const entry of kustomization.images) this.applyImageEntry(entry, output, inOtherKinds);
  }

  private applyImageEntry(entry: ImageEntry, output: Output, inOtherKinds: () => Map<string, string[]>): void {
    const matched: string[] = [];
    for (const origin of output.listCandidates(entry)) {
      const images = output.images.get(origin) ?? [];
      const hits = [...images].filter((image) => entry.matches(image));
      if (hits.length === 0 || !output.canOverride(origin)) continue;
      matched.push(...hits);
      output.images.set(origin, new Set([...images].filter((image) => !hits.includes(image))));
    }
    if (entry.keepsDigest) {
      const name = toMatchedName(entry.name);
      const others = name === undefined ? [...inOtherKinds().values()].flat() : (inOtherKinds().get(name) ?? []);
      matched.push(...others.filter((image) => entry.matches(image)));
    }
    if (matched.length === 0 || output.hasUnknownObjects) matched.push(entry.assumedMatch);
    for (const image of matched) remember(this.matched, entry, () => new Set()).add(image);
    output.add(
      entry,
      matched.map((image) => entry.apply(image)),
    );
  }

  /** Kustomize may also change images that are not references, such as those in the values of a Flux release. */
  private findImagesInOtherKinds({ files, images }: Output): string[] {
    const known = new Set(
      [...images.keys()].flatMap((origin) => (origin instanceof ImageEntry ? [] : `${origin.path} ${origin.written}`)),
    );
    return [...files].flatMap((path) => {
      const file = this.view.read(path);
      const values = file ? findTemplatedValues(file, { start: 0, end: file.text.length }, 'image') : [];
      return values
        .map(({ value }) => /[^\s,}"']+/.exec(value)?.[0] ?? '')
        .filter((value) => !known.has(`${path} ${value}`));
    });
  }
}
