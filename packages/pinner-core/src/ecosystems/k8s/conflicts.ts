// Turns what the simulated builds found into reasons not to pin an image, and into defects for one that is pinned.
import type { Defect, View } from '../../model/ecosystem';
import type { Site } from '../../model/reference';
import { NO_SPAN } from '../../model/text';
import { groupBy, remember, unique, uniqueBy } from '../../util/collections';
import type { BuildInputs } from './build/inputs';
import { type FoundConflict, Simulation } from './build/simulation';
import { describeStep } from './build/steps';
import type { Facts } from './facts';
import { type ImageEntry, splitImage } from './image-entry';

type Position = Omit<Site, 'name'>;

export interface PinObstacle {
  readonly reason: string;
  readonly witnesses: readonly string[];
}

/** An entry that only renames, and the file whose build applies it last to some image. */
export interface Renamer {
  readonly entry: ImageEntry;
  readonly builtBy: string;
}

export class Conflicts {
  private readonly view: View<Facts>;
  private simulation?: Simulation;
  private readonly bySite = new Map<string, FoundConflict[]>();
  /** By `toKey`: the entries that would put the site's digest after another name, unless they get their own. */
  private readonly lastRenamers = new Map<string, Renamer[]>();
  private generatorsByInput = new Map<string, { readonly generator: string }[]>();

  /** `topLevel` has the paths of the kustomizations that no other one includes. */
  constructor(
    private readonly inputs: BuildInputs,
    private readonly topLevel: ReadonlySet<string>,
  ) {
    this.view = inputs.view;
  }

  /** Runs on first use. A tree in which everything is pinned does not need it. */
  private simulate(): Simulation {
    if (this.simulation) return this.simulation;
    const { view, topLevel } = this;
    this.simulation = new Simulation(this.inputs).buildAll('conflicts');
    for (const conflict of this.simulation.conflicts) {
      for (const site of conflict.image.sites) remember(this.bySite, this.toKey(site), () => []).push(conflict);
    }
    const entries = new Map([...this.simulation.renamed.keys()].map((entry) => [this.toKey(entry.site), entry]));
    const all = [...view.withReferrers()];
    for (const [builtBy] of all.filter(([path, { deployers }]) => topLevel.has(path) || deployers?.length)) {
      for (const { sites } of this.simulation.listRenamedImages(builtBy)) {
        const keys = sites.map((site) => this.toKey(site));
        const entry = entries.get(keys.pop() ?? '');
        if (entry) for (const key of keys) remember(this.lastRenamers, key, () => []).push({ entry, builtBy });
      }
    }
    const inputs = all.flatMap(([generator, { kustomization }]) =>
      (kustomization?.generatorInputs ?? []).map((input) => ({ input, generator })),
    );
    this.generatorsByInput = groupBy(inputs, ({ input }) => this.toRealPath(input));
    return this.simulation;
  }

  /** Why the image at a site must not get a digest. */
  findObjection(site: Position): PinObstacle | undefined {
    this.simulate();
    const conflicts = this.bySite.get(this.toKey(site)) ?? [];
    const [first] = conflicts;
    if (first) {
      const reason = `${this.describe(first)}; ${first.advice}`;
      return { reason, witnesses: unique(conflicts.map(({ builtBy }) => builtBy)) };
    }
    const witnesses = this.generatorsByInput.get(this.toRealPath(site.path))?.map(({ generator }) => generator);
    const reason = `${witnesses?.[0]} makes a ConfigMap or a Secret of this file; add the digest by hand`;
    return witnesses && { reason, witnesses };
  }

  listLastRenamers(site: Position): readonly Renamer[] {
    this.simulate();
    return this.lastRenamers.get(this.toKey(site)) ?? [];
  }

  /** The images that an entry without a tag may match, once patches, replacements and transformers have run. */
  listRenamedImages(entry: ImageEntry): Iterable<string> {
    return this.simulate().renamed.get(entry) ?? [];
  }

  /** A broken build is reported in the file that builds it. If that is not scanned, the pin's own file reports it. */
  listDefects(): Defect[] {
    const { own } = this.view;
    const { conflicts } = this.simulation ?? new Simulation(this.inputs).buildAll('defects');
    const defects = conflicts.flatMap((conflict): Defect[] => {
      const { image, step, builtBy, isBroken, advice } = conflict;
      const [pin] = image.sites;
      const inBuilder = { path: builtBy, span: step.path === builtBy ? step.span : NO_SPAN };
      const site = [inBuilder, pin].find((each) => each && own.has(each.path));
      if (!isBroken || !site || !pin) return [];
      const message = `the digest of ${image.text} breaks the build: ${this.describe(conflict)}`;
      const hint = `${advice}, or remove the digest from ${pin.path}`;
      return [{ name: splitImage(image.text).name, path: site.path, span: site.span, message, hint }];
    });
    return uniqueBy(defects, ({ path, message }) => `${path} ${message}`);
  }

  /** A kustomization may list a file through a symbolic link. */
  private toRealPath(path: string): string {
    return this.view.realPath(path) ?? path;
  }

  private toKey({ path, span }: Position): string {
    return `${span.start} ${this.toRealPath(path)}`;
  }

  private describe({ step, action }: FoundConflict): string {
    return `${describeStep(this.view, step)} ${action}`;
  }
}
