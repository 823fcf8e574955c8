// Simulates `kustomize build` as far as images go, to find the steps whose result a digest would change.
import { LIMITS } from '../../../model/limits';
import { NO_SPAN } from '../../../model/text';
import { remember } from '../../../util/collections';
import type { ImageEntry } from '../image-entry';
import { mayBeNever } from '../image-fields';
import { isPodImage } from '../image-paths';
import { applyImageRule, BuildImages } from './images';
import type { BuildInputs, Goal } from './inputs';
import { applyMetadata, generateConfigMaps, readObjects } from './objects';
import { applyPatch } from './patches';
import { applyReplacement, checkVariable } from './replacements';
import { type BuildSpec, listSteps, type Transformer } from './spec';
import { BuildState, type Conflict, toResource } from './state';
import { copyFields, getValue, isText, listTexts, type Text } from './value';

export interface FoundConflict extends Conflict {
  /** The kustomization, or the file of Flux or Argo CD, whose build has the conflict. */
  readonly builtBy: string;
}

/** The images of the containers that are never pulled. */
function listLocalImages({ resources, assumedImages }: BuildState): Text[] {
  return resources.flatMap(({ fields, isStandIn }) =>
    [...listTexts(fields)]
      .filter(({ key, value }) => /^(imageP|p)ullPolicy$/.test(key) && mayBeNever(value.text))
      .flatMap(({ key, parent, path }) => {
        const imageKey = key === 'pullPolicy' ? 'reference' : 'image';
        const image = getValue(parent, imageKey);
        if (!isText(image) && !isPodImage([...path.slice(0, -1), imageKey])) return [];
        return isText(image) ? [image] : isStandIn ? assumedImages : [];
      }),
  );
}

export class Simulation {
  readonly conflicts: FoundConflict[] = [];
  /** For each entry that only renames, the images that it may match. */
  readonly renamed = new Map<ImageEntry, Set<string>>();
  private readonly states = new Map<BuildSpec, BuildState>();
  private readonly results = new Map<string, BuildState[]>();

  constructor(private readonly inputs: BuildInputs) {}

  /** Builds everything that refers to the scanned files, if it has a step that can react to a digest. */
  buildAll(goal: Goal): this {
    const { inputs } = this;
    for (const [path, { kustomization, deployers = [] }] of inputs.view.withReferrers()) {
      const specs = [
        ...(kustomization && !kustomization.isComponent ? [inputs.getSpec(kustomization)] : []),
        ...deployers.flatMap((deployer) => inputs.listDeployed(deployer)),
      ];
      const states = specs.filter((spec) => inputs.isSensitive(spec, goal)).map((spec) => this.build(spec, path));
      this.results.set(path, states);
    }
    return this;
  }

  /** The strings in the finished builds of a file that more than one site could put a digest in. */
  listRenamedImages(path: string): Text[] {
    return (this.results.get(path) ?? [])
      .flatMap((state) => state.listStrings())
      .filter(({ sites }) => sites.length > 1);
  }

  build(spec: BuildSpec, builtBy: string, depth = 0): BuildState {
    const known = this.states.get(spec);
    if (known) return known;
    const found: Conflict[] = [];
    const state = new BuildState((conflict) => {
      if (conflict.image.sites.length > 0) found.push(conflict);
    });
    // An empty result stands in while it is built, so that a cycle of bases ends.
    this.states.set(spec, new BuildState(state.report));
    this.apply(spec, state, new Set(), depth);
    this.states.set(spec, state);

    for (const variable of state.variables) checkVariable(state, variable);
    for (const image of listLocalImages(state)) {
      const step = { name: 'the build', path: builtBy, span: NO_SPAN };
      const action = 'gives the image to a container whose imagePullPolicy is Never or a variable';
      state.report({ image, step, action, advice: 'let it be pulled', isBroken: false });
    }
    const remains = (result: string): boolean => state.listStrings().some(({ text }) => text === result);
    for (const conflict of found) {
      const isBroken = conflict.isBroken && (conflict.result === undefined || remains(conflict.result));
      this.conflicts.push({ ...conflict, isBroken, builtBy });
    }
    return state;
  }

  private apply(spec: BuildSpec, state: BuildState, applying: Set<BuildSpec>, depth: number): void {
    if (applying.has(spec)) return;
    applying.add(spec);
    state.hasUnknownObjects ||= spec.hasUnknownObjects;
    for (const { path } of spec.imageFields) state.imagePaths.add(path);
    for (const path of spec.resources) this.include(path, state, applying, depth);
    generateConfigMaps(this.inputs.view, state, spec);
    for (const path of spec.components) this.include(path, state, applying, depth);
    this.transform(state, listSteps(spec));
    for (const variable of spec.variables) state.variables.add(variable);
  }

  private include(path: string, state: BuildState, applying: Set<BuildSpec>, depth: number): void {
    const input = depth < LIMITS.nesting ? this.inputs.open(path) : undefined;
    if (input && 'root' in input) {
      const spec = this.inputs.getSpec(input);
      if (input.isComponent) this.apply(spec, state, applying, depth + 1);
      else state.include(this.build(spec, input.file.path, depth + 1));
      return;
    }
    const objects = input && this.inputs.view.parse(path, readObjects);
    for (const fields of objects ?? []) state.resources.push(toResource(copyFields(fields)));
    state.hasUnknownObjects ||= !objects;
  }

  private transform(state: BuildState, steps: Iterable<Transformer>): void {
    const onRename = (entry: ImageEntry, image: string): unknown =>
      remember(this.renamed, entry, () => new Set()).add(image);
    let images: BuildImages | undefined;
    for (const step of steps) {
      if (step.type === 'patch') applyPatch(state, step);
      else if (step.type === 'replacement') applyReplacement(state, step);
      else if (step.type === 'metadata') applyMetadata(state, step.node);
      else if (step.type === 'unknown') state.hasUnknownMetadata = true;
      else {
        applyImageRule((images ??= new BuildImages(state)), step, onRename);
        continue;
      }
      images = undefined;
    }
  }
}
