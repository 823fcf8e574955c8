import type { View } from '../../model/ecosystem';
import { unlessBroken } from '../../model/error';
import type { Reference } from '../../model/reference';
import type { SourceFile } from '../../model/text';
import { parseYaml } from '../../syntax/yaml';
import { parseUnlessTemplate } from '../../syntax/yaml/template';
import { joinPath, nameOf } from '../../util/paths';
import { isKustomization, KUSTOMIZATIONS } from '../shared/kustomization';
import { toUnreadReference } from '../shared/unread';
import { findTemplatedImages, type YamlImageData } from '../shared/yaml-image';
import { type Deployer, findDeployers } from './deployers';
import type { ImageEntryData } from './entry-reference';
import { type Kustomization, type ListedPath, readKustomization } from './kustomization';
import { findPatchImages, findWorkloadImages } from './workloads';

export type Data = YamlImageData | ImageEntryData;

export interface Facts {
  /** The references as written, before any kustomization overrides them. */
  readonly references: readonly Reference<YamlImageData>[];
  readonly kustomization?: Kustomization;
  readonly deployers?: readonly Deployer[];
}

export function extract(file: SourceFile): Facts {
  const deployers = findDeployers(file);
  if (!isKustomization(file.path) || deployers.length > 0) return { references: findWorkloadImages(file), deployers };
  const roots = parseUnlessTemplate(file, undefined, { variables: true });
  if (roots) return { references: [], kustomization: roots[0] && readKustomization(file, roots[0]) };
  const images = /^images:/m.exec(file.text);
  const site = images && { value: 'images', start: images.index, end: images.index + 'images'.length };
  return {
    references: [
      ...findTemplatedImages(file, { start: 0, end: file.text.length }),
      ...(site ? [toUnreadReference(file, site, 'it is a template, so pin the rendered file')] : []),
    ],
  };
}

const readPatch = (file: SourceFile): Reference<YamlImageData>[] =>
  /containers/i.test(file.text) ? findPatchImages(file, parseYaml(file)) : [];

/** The matching files in `path`, if it is a folder. Avoids listing a plain file, as each listing is a cache input. */
export function listFolder(view: View<Facts>, path: string, names: readonly string[]): string[] {
  return /\.(ya?ml|json)$/.test(path) && view.read(path) ? [] : view.list(path, names);
}

/** The facts of a listed file or folder. Undefined if it is missing or broken; its own check reports a broken file. */
export function readListedFacts(view: View<Facts>, { path, role }: Omit<ListedPath, 'scalar'>): Facts | undefined {
  return unlessBroken(() => {
    const [inFolder] = listFolder(view, path, KUSTOMIZATIONS);
    // If the folder is a symbolic link, kustomize resolves the paths in it from the folder that it leads to.
    if (inFolder !== undefined) return view.facts(joinPath(view.realPath(path) ?? path, nameOf(inFolder)));
    if (!view.read(path)) return undefined;
    const { references = [] } = view.facts(path) ?? {};
    return {
      references: references.length === 0 && role === 'patch' ? (view.parse(path, readPatch) ?? []) : references,
    };
  });
}
