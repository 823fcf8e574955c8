import type { Config } from '../../model/config';
import type { View } from '../../model/ecosystem';
import { unlessBroken } from '../../model/error';
import type { SourceFile } from '../../model/text';
import { parseYaml, type YamlNode } from '../../syntax/yaml';
import { parseUnlessTemplate } from '../../syntax/yaml/template';
import { remember, uniqueBy } from '../../util/collections';
import { joinPath, nameOf } from '../../util/paths';
import { isKustomization, KUSTOMIZATIONS } from '../shared/kustomization';
import { listObjects } from '../shared/manifests';
import type { YamlImageData } from '../shared/yaml-image';
import type { HelmChartData } from './charts';
import { type Deployer, readArgoOverrides } from './deployers';
import type { ImageEntryData } from './entry-reference';
import { GITOPS, isArgoOverrideFile, isJson } from './files';
import { extractGitOps, type GitOpsFacts } from './gitops/extract';
import type { GitSourceData } from './gitops/revision';
import type { ImageReference } from './image-fields';
import { getNamedKinds } from './kinds';
import { type Kustomization, type ListedPath, readKustomization } from './kustomization';
import { findPatchImages, mayPatchImages, type PatchTarget } from './patch-images';
import type { RemoteBaseData } from './remotes';
import { readKustomizationTemplate } from './templates';
import { findObjectImages } from './workloads';

export type Data = YamlImageData | ImageEntryData | RemoteBaseData | HelmChartData | GitSourceData;

export interface Facts {
  /** The images as written, before any kustomization overrides them. */
  readonly references: readonly ImageReference[];
  readonly kustomization?: Kustomization;
  readonly deployers?: readonly Deployer[];
  readonly gitops?: GitOpsFacts;
}

/** The file's kustomization, and the steps that its objects add to others. */
export const listKustomizations = ({ kustomization, deployers = [] }: Facts): Kustomization[] => [
  ...(kustomization ? [kustomization] : []),
  ...deployers.map(({ steps }) => steps),
];

/** People also give the name kustomization.yaml to a file of Flux's objects. kustomize reads the first document. */
function isManifestFile(roots: readonly YamlNode[]): boolean {
  const isGitOps = (root: YamlNode): boolean => listObjects(root).some(({ group, kind }) => GITOPS.has(group, kind));
  const [first] = roots;
  const isOtherKind = !['Kustomization', 'Component'].includes(first?.text('kind') || 'Kustomization');
  return first !== undefined && (isOtherKind ? roots.some(isGitOps) : isGitOps(first));
}

export function extract(file: SourceFile, config: Config): Facts | undefined {
  const named = getNamedKinds(config);
  const readObjects = (): Facts => ({ references: findObjectImages(file, named), ...extractGitOps(file, named) });
  if (isArgoOverrideFile(file.path))
    return {
      references: [],
      deployers: readArgoOverrides(
        file,
        unlessBroken(() => parseYaml(file)[0]),
        named,
      ),
    };
  // JSON with comments may only quote a manifest, as an editor's snippets do.
  if (isJson(file.path) && !/^(?:\s*(?:\/\/|#).*\n)*\s*\{\s*"(apiVersion|kind)"/.test(file.text))
    return unlessBroken(readObjects);
  if (!isKustomization(file.path)) return readObjects();

  const roots = parseUnlessTemplate(file, undefined, { variables: true });
  if (!roots) return { references: readKustomizationTemplate(file), ...extractGitOps(file, named) };
  const maps = roots.filter(({ isMap }) => isMap);
  if (isManifestFile(maps)) return readObjects();
  const root = maps[0] ?? roots[0];
  return { references: [], kustomization: root && readKustomization(file, root, named) };
}

/** A reference is known by its identity, so each patch file is read once for each target. */
const patchImages = new WeakMap<View<Facts>, Map<string, ImageReference[]>>();

function readPatchFile(view: View<Facts>, file: SourceFile, target: PatchTarget | undefined): ImageReference[] {
  if (!mayPatchImages(file.text)) return [];
  const cache = remember(patchImages, view, () => new Map<string, ImageReference[]>());
  return remember(cache, JSON.stringify([file.path, target]), () =>
    findPatchImages(file, view.parse(file.path, parseYaml) ?? [], target, getNamedKinds(view.config)),
  );
}

/** The matching files in `path`, if it is a folder. Avoids listing a plain file, as each listing is a cache input. */
export function listFolder(view: View<Facts>, path: string, names: readonly string[]): string[] {
  return /\.(ya?ml|json)$/.test(path) && view.read(path) ? [] : view.list(path, names);
}

/** The facts of a listed file or folder. Undefined if it is missing or broken; its own check reports a broken file. */
export function readListedFacts(view: View<Facts>, listed: Omit<ListedPath, 'scalar'>): Facts | undefined {
  const { path, role, target } = listed;
  return unlessBroken(() => {
    const [inFolder] = listFolder(view, path, KUSTOMIZATIONS);
    // If the folder is a symbolic link, kustomize resolves the paths in it from the folder that it leads to.
    if (inFolder !== undefined) return view.facts(joinPath(view.realPath(path) ?? path, nameOf(inFolder)));
    const file = view.read(path);
    if (!file) return undefined;
    const { references = [], deployers, gitops } = view.facts(path) ?? {};
    const inPatch = role === 'patch' ? (unlessBroken(() => readPatchFile(view, file, target)) ?? []) : [];
    // Prefer the file's own references, unless an image is pinnable only when read as a patch.
    const all = [...references, ...inPatch];
    const preferred = [...all.filter(({ state }) => state === 'pinnable'), ...all];
    return { references: uniqueBy(preferred, ({ span }) => String(span.start)), deployers, gitops };
  });
}
