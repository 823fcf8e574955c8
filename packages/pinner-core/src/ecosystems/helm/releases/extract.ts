// What one file says about releases. The file belongs to another tool, so an error in it is never reported from here.
import { unlessBroken } from '../../../model/error';
import type { SourceFile, Span } from '../../../model/text';
import { parseYaml, type YamlNode } from '../../../syntax/yaml';
import { once } from '../../../util/collections';
import { listObjects, type Manifest } from '../../shared/manifests';
import { BARE_ACTION, DATA_KINDS, isHelmfile, isSkaffold, isTerraform, mayBeKustomization } from '../files';
import { parseTemplateAsYaml, toReadOnly } from '../values/read-only';
import { readArgoReleases } from './argo';
import { type DataObject, readDataObject, readGeneratedObjects } from './data-objects';
import { type Declaration, isNamedFile } from './declaration';
import { readHelmfileReleases } from './helmfile';
import { readHelmCharts } from './kustomize';
import { readSkaffoldReleases } from './skaffold';
import { readTerraformReleases } from './terraform';

export interface ReleaseFacts {
  /** The releases that need no other object to be read. Flux's do. */
  readonly declarations: readonly Declaration[];
  /** The maps that may have kustomize `patches` or `replacements` for a release. */
  readonly patchOwners: readonly YamlNode[];
  /** Parsed only if some release has `valuesFrom`. */
  readonly dataObjects: () => readonly DataObject[];
}

const tryParse = (file: SourceFile, span?: Span): YamlNode[] => unlessBroken(() => parseYaml(file, span)) ?? [];

const withReadOnlyValues = (declaration: Declaration): Declaration => ({
  ...declaration,
  sources: declaration.sources.map((source) => (isNamedFile(source) ? source : toReadOnly(source))),
});

const readTemplate = (
  file: SourceFile,
  span: Span | undefined,
  read: (root: YamlNode) => Declaration[],
): Declaration[] => (parseTemplateAsYaml(file, span).roots ?? []).flatMap(read).map(withReadOnlyValues);

/** Reads a file as YAML, or as a template if it has an action outside a string. */
function readDocuments(file: SourceFile, read: (root: YamlNode) => Declaration[]): Declaration[] {
  const roots = BARE_ACTION.test(file.text) ? [] : tryParse(file);
  return roots.length > 0 ? roots.flatMap(read) : readTemplate(file, undefined, read);
}

function readOtherTools(file: SourceFile): Declaration[] {
  if (isTerraform(file.path)) return unlessBroken(() => readTerraformReleases(file)) ?? [];
  if (isHelmfile(file)) return unlessBroken(() => readHelmfileReleases(file)) ?? [];
  return isSkaffold(file) ? readDocuments(file, (root) => readSkaffoldReleases(file, root)) : [];
}

/** `objects` and `templates` are the file's Flux and Argo CD objects, parsed and unrendered. */
export function extractReleases(
  file: SourceFile,
  objects: readonly Manifest[],
  templates: readonly Span[],
): ReleaseFacts {
  const readApplications = (all: readonly Manifest[]): Declaration[] =>
    all.filter(({ group }) => group === 'argoproj.io').flatMap((each) => readArgoReleases(file, each));
  const kustomizations = once(() => (mayBeKustomization(file) ? tryParse(file) : []));
  const mentions = (pattern: RegExp): YamlNode[] => (pattern.test(file.text) ? kustomizations() : []);
  return {
    declarations: [
      ...readApplications(objects),
      ...templates.flatMap((span) => readTemplate(file, span, (root) => readApplications(listObjects(root)))),
      ...mentions(/[hH]elmChart/).flatMap((root) => readHelmCharts(file, root)),
      ...readOtherTools(file),
    ],
    patchOwners: mentions(/\b(?:HelmRelease|Application(?:Set)?|replacements)\b/).map(
      (root) => root.get('spec') ?? root,
    ),
    dataObjects: once(() => [
      ...mentions(/Generator/).flatMap((root) => readGeneratedObjects(file, root)),
      ...DATA_KINDS.findCandidates(file)
        .flatMap((span) => tryParse(file, span))
        .flatMap(listObjects)
        .filter(({ group, kind }) => DATA_KINDS.has(group, kind))
        .map((object) => readDataObject(file, object)),
    ]),
  };
}
