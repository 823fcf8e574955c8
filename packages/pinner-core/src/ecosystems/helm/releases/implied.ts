// The releases that a folder implies: its values.yaml alone, and with each file that may override it.
import type { Files } from '../../../model/files';
import { folderOf, joinPath, nameOf } from '../../../util/paths';
import { isValuesFile, VALUES } from '../files';
import type { Values } from '../values/document';
import { readValuesFile } from '../values/files';
import { readArgoParameters } from './argo';

/** Argo CD adds the parameters in this file to every Application of the folder. Its Image Updater writes them. */
const ARGO_SOURCE = /^\.argocd-source(-.*)?\.yaml$/;

/**
 * The lists of overrides with which the file at `path` may be used, the likeliest first. `folder` is that of its chart
 * if `isChart`, and otherwise its own.
 */
export function listImpliedOverrides(files: Files, folder: string, isChart: boolean, path: string): Values[][] {
  const documents = readValuesFile(files, path);
  const own = ARGO_SOURCE.test(nameOf(path))
    ? documents.flatMap(({ file, root }) => readArgoParameters(file, root.get('helm')))
    : documents;
  if (isChart && path === joinPath(folder, VALUES)) return [own.slice(1)];
  const sibling = joinPath(folderOf(path), VALUES);
  const base = path === sibling || (isChart && folderOf(path) === folder) ? [] : readValuesFile(files, sibling);
  if (base.length === 0) return [own];
  if (!isChart) return [[...base, ...own]];
  return isValuesFile(path) ? [[...base, ...own], own] : [own, [...base, ...own]];
}
