// Follows each image through the kustomizations, as `kustomize build` would.
import type { View } from '../../model/ecosystem';
import { LIMITS } from '../../model/limits';
import type { Reference } from '../../model/reference';
import { remember } from '../../util/collections';
import { templateValues, type YamlImageData } from '../shared/yaml-image';
import { type Facts, factsOf } from './facts';
import { ImageEntry } from './image-entry';
import type { Kustomization, Listed } from './kustomization';

/** Where an image is written: in a workload or a patch, or in an entry of `images`. */
export type Origin = Reference<YamlImageData> | ImageEntry;

/** What a kustomization builds. */
export class Output {
  /** Each origin that it reaches, and the images that still come from there. None: it is overridden. */
  readonly images = new Map<Origin, ReadonlySet<string>>();
  readonly kustomizations = new Set<Kustomization>();
  readonly files = new Set<string>();
  isOpaque = false;

  add(origin: Origin, images: Iterable<string>): void {
    this.images.set(origin, new Set([...(this.images.get(origin) ?? []), ...images]));
  }

  include(base: Output): void {
    for (const [origin, images] of base.images) this.add(origin, images);
    for (const kustomization of base.kustomizations) this.kustomizations.add(kustomization);
    for (const path of base.files) this.files.add(path);
    this.isOpaque ||= base.isOpaque;
  }
}

/** The outputs of the known kustomizations. A Component has none: it acts on the output that uses it. */
export class Outputs {
  /** The kustomizations that no other one reaches. */
  readonly tops: ReadonlyMap<Kustomization, Output>;
  /** The images that each entry changes, in any output. */
  readonly matched = new Map<ImageEntry, Set<string>>();
  /** The entries that give an origin's image another name, and would keep its digest. */
  readonly renamers = new Map<Origin, Set<ImageEntry>>();
  private readonly outputs = new Map<Kustomization, Output>();
  private readonly bases = new Set<Kustomization>();
  private readonly contents = new Map<Listed, Facts | undefined>();

  constructor(private readonly view: View<Facts>) {
    const all = [...view.withReferrers().values()].flatMap(({ kustomization }) => kustomization ?? []);
    const built = all.filter(({ isComponent }) => !isComponent).map((each) => [each, this.of(each)] as const);
    this.tops = new Map(built.filter(([kustomization]) => !this.bases.has(kustomization)));
  }

  of(kustomization: Kustomization, depth = 0): Output {
    let output = this.outputs.get(kustomization);
    if (output) return output;
    // Stored before it is filled, so that a cycle ends.
    this.outputs.set(kustomization, (output = new Output()));
    this.run(kustomization, output, new Set(), depth);
    return output;
  }

  factsOf(listed: Listed): Facts | undefined {
    return remember(this.contents, listed, () => factsOf(this.view, listed));
  }

  private run(kustomization: Kustomization, output: Output, applied: Set<Kustomization>, depth: number): void {
    if (applied.has(kustomization)) return;
    applied.add(kustomization);
    output.kustomizations.add(kustomization);
    output.isOpaque ||= kustomization.isOpaque;
    for (const listed of kustomization.listed) {
      if (listed.role === 'transformer') continue;
      const facts = depth < LIMITS.nesting ? this.factsOf(listed) : undefined;
      const inner = facts?.kustomization;
      if (!facts) output.isOpaque = true;
      else if (inner?.isComponent) this.run(inner, output, applied, depth + 1);
      else if (inner) {
        this.bases.add(inner);
        output.include(this.of(inner, depth + 1));
      } else {
        output.files.add(listed.path);
        for (const reference of facts.references) output.add(reference, [reference.written]);
      }
    }
    for (const reference of kustomization.patched) output.add(reference, [reference.written]);
    for (const entry of kustomization.images) this.override(entry, output);
  }

  private override(entry: ImageEntry, output: Output): void {
    const matched: string[] = [];
    for (const [origin, images] of output.images) {
      const hits = [...images].filter((image) => entry.matches(image));
      if (hits.length === 0) continue;
      matched.push(...hits);
      output.images.set(origin, new Set([...images].filter((image) => !hits.includes(image))));
      if (entry.keepsDigest) remember(this.renamers, origin, () => new Set()).add(entry);
    }
    if (entry.keepsDigest) matched.push(...this.inOtherKinds(output).filter((image) => entry.matches(image)));
    if (matched.length === 0 || output.isOpaque) matched.push(entry.unseen);
    for (const image of matched) remember(this.matched, entry, () => new Set()).add(image);
    output.add(
      entry,
      matched.map((image) => entry.apply(image)),
    );
  }

  /** Kustomize also changes the images of Pods and custom resources, which are not references. */
  private inOtherKinds({ files, images }: Output): string[] {
    const lines = new Set(
      [...images.keys()].flatMap((origin) => (origin instanceof ImageEntry ? [] : `${origin.path} ${origin.written}`)),
    );
    return [...files].flatMap((path) => {
      const file = this.view.read(path);
      const values = file ? templateValues(file, { start: 0, end: file.text.length }, 'image') : [];
      return values
        .map(({ value }) => /[^\s,}"']+/.exec(value)?.[0] ?? '')
        .filter((value) => !lines.has(`${path} ${value}`));
    });
  }
}
