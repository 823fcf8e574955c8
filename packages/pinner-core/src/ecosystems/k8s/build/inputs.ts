// Finds what a kustomization is built from, and whether anything in it can react to a digest.
import type { View } from '../../../model/ecosystem';
import { unlessBroken } from '../../../model/error';
import { LIMITS } from '../../../model/limits';
import type { SourceFile } from '../../../model/text';
import { remember } from '../../../util/collections';
import { escapeGlob } from '../../../util/glob';
import { findReachable } from '../../../util/graph';
import { ancestry, folderOf, isWithin, joinPath } from '../../../util/paths';
import { isKustomization, KUSTOMIZATIONS } from '../../shared/kustomization';
import type { Deployer } from '../deployers';
import { type Facts, readListedFacts } from '../facts';
import type { Kustomization } from '../kustomization';
import { listDeployedSpecs } from './deployed-spec';
import { passesDigest } from './images';
import { SpecReader } from './read-spec';
import { type BuildSpec, listSteps, type Transformer } from './spec';

const NEVER = /(?:imageP|p)ullPolicy["']?\s*:\s*(?:&\S+\s+)?["']?(?:Never|[*$])/;

const mentionsImage = (path: readonly string[] = []): boolean => path.some((step) => /image/i.test(step));

/** What a simulation looks for. Fewer kinds of step can break a build that has digests, so `defects` is faster. */
export type Goal = 'conflicts' | 'defects';

function isSensitiveStep(step: Transformer, goal: Goal): boolean {
  switch (step.type) {
    case 'patch':
      if (/\bop["']?\s*:\s*["']?(test|copy|move)\b/.test(step.text)) return true;
      return goal === 'conflicts' && /imagePullPolicy/.test(step.text) && /Never|\$[{(]/.test(step.text);
    case 'replacement':
      return [step.source?.path, ...step.targets.flatMap(({ paths }) => paths)].some(mentionsImage);
    case 'image':
      if (step.newName?.includes('@')) return true;
      return goal === 'conflicts' && (passesDigest(step) || /[@$]|sha256/.test(step.name));
    default:
      return false;
  }
}

export class BuildInputs {
  private readonly specs = new Map<Kustomization, BuildSpec>();
  private readonly listed = new Map<string, Kustomization | SourceFile | undefined>();
  private readonly deployed = new Map<Deployer, BuildSpec[]>();
  private readonly sensitive = { conflicts: new Map<BuildSpec, boolean>(), defects: new Map<BuildSpec, boolean>() };

  constructor(readonly view: View<Facts>) {}

  getSpec(kustomization: Kustomization): BuildSpec {
    const { file, root, folder } = kustomization;
    return remember(this.specs, kustomization, () => new SpecReader(this.view, folder).read(file, root, kustomization));
  }

  /** The steps of a kustomization and of its components, which all act on its own build. */
  listOwnSteps(spec: BuildSpec): Transformer[] {
    const specs = findReachable([spec], ({ components }) =>
      components
        .map((path) => this.open(path))
        .flatMap((input) => (input && 'root' in input ? this.getSpec(input) : [])),
    );
    return [...specs].flatMap(listSteps);
  }

  /** A folder's kustomization, or a file. Undefined if it is missing or broken. */
  open(path: string): Kustomization | SourceFile | undefined {
    return remember(this.listed, path, () => {
      const facts = readListedFacts(this.view, { path, role: 'resource' });
      return facts && (facts.kustomization ?? unlessBroken(() => this.view.read(path)));
    });
  }

  /** A cheap test that saves most builds from being simulated. It may say yes wrongly, but never no. */
  isSensitive(spec: BuildSpec, goal: Goal, depth = 0): boolean {
    return remember(this.sensitive[goal], spec, () => {
      // Ends a cycle of bases.
      this.sensitive[goal].set(spec, false);
      const isSensitivePath = (path: string): boolean => {
        const input = depth < LIMITS.nesting ? this.open(path) : undefined;
        return (
          !!input &&
          ('text' in input
            ? goal === 'conflicts' && NEVER.test(input.text)
            : this.isSensitive(this.getSpec(input), goal, depth + 1))
        );
      };
      return (
        listSteps(spec).some((step) => isSensitiveStep(step, goal)) ||
        spec.variables.some(({ source }) => mentionsImage(source.path)) ||
        [...spec.resources, ...spec.components].some(isSensitivePath)
      );
    });
  }

  /** What a Flux Kustomization or an Argo CD Application builds from this workspace. */
  listDeployed(deployer: Deployer): BuildSpec[] {
    return remember(this.deployed, deployer, () => this.readDeployed(deployer));
  }

  private readDeployed(deployer: Deployer): BuildSpec[] {
    const { steps, tool } = deployer;
    return this.listFolders(deployer).flatMap((folder) => {
      const added = new SpecReader(this.view, folder).read(steps.file, steps.root);
      const input = this.open(folder);
      if (input && 'root' in input) return listDeployedSpecs(deployer, added, this.getSpec(input));
      const empty = { ...added, components: [], patches: [], metadata: [], jsonPatches: [] };
      const specs = tool === 'flux' ? listDeployedSpecs(deployer, added, empty) : [];
      return specs
        .filter((spec) => this.isSensitive(spec, 'conflicts'))
        .map((spec) => ({ ...spec, resources: this.listManifests(folder) }));
    });
  }

  /** A path with variables, as an ApplicationSet has, may be any kustomization that fits the rest of it. */
  listFolders({ path }: Deployer): string[] {
    if (path === undefined) return [];
    const parts = path.split(/\{\{.*?\}\}|\$\{.*?\}/);
    if (parts.length === 1) return [path];
    const [head = '', tail = ''] = [parts[0], parts.at(-1)];
    return this.view
      .glob(KUSTOMIZATIONS.map((name) => joinPath(escapeGlob(folderOf(head)), '**', name)))
      .map(folderOf)
      .filter((folder) => folder.startsWith(head) && folder.endsWith(tail));
  }

  /** For a folder without a kustomization, Flux takes each manifest and each kustomization below it. */
  private listManifests(folder: string): string[] {
    const paths = this.view.glob(['*.yaml', '*.yml'].map((name) => joinPath(escapeGlob(folder), '**', name)));
    const kustomized = new Set(paths.filter(isKustomization).map(folderOf));
    const toResource = (path: string): string =>
      ancestry(folderOf(path)).findLast((each) => kustomized.has(each) && isWithin(folder, each)) ?? path;
    return [...new Set(paths.map(toResource))];
  }
}
