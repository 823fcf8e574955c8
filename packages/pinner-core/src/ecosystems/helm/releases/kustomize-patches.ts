// What a kustomization's patches and replacements do to the values of Flux and Argo CD releases.
import { unlessBroken } from '../../../model/error';
import type { Files } from '../../../model/files';
import type { SourceFile } from '../../../model/text';
import { parseYaml } from '../../../syntax/yaml';
import { YamlNode } from '../../../syntax/yaml/node';
import { splitPointerKeys } from '../../shared/json-pointer';
import { textAt } from '../chart-version';
import type { Path } from '../templates/terms';
import { indexValues, type Values } from '../values/document';
import {
  buildTree,
  parseTemplateAsYaml,
  readTemplatedValues,
  toAssignedValues,
  toReadOnly,
  toUnknownValues,
  UNKNOWN_VALUE,
} from '../values/read-only';
import { readArgoParameters, readValueFiles } from './argo';
import { besideFile, type Declaration, isNamedFile, listTexts, toSite, type ValuesSource } from './declaration';

/** Where each kind of release keeps its values. */
const VALUES_POINTER = /^\/spec\/(?:values|(?:template\/spec\/)?sources?(?:\/\d+)?\/helm\/(\w+))(?:\/(.*))?$/;

/** The path of the map of values that one operation of a JSON patch replaces, if it does. */
function listReplacedMap(operation: YamlNode): Path[] {
  const match = VALUES_POINTER.exec(textAt(operation, 'path'));
  return match && (operation.get('value')?.isMap ?? true) ? [splitPointerKeys(match[2])] : [];
}

/** The path in the inline values that a JSON pointer leads to, if it leads into them. */
function listValuesPath(pointer: string): Path[] {
  const [match, field = 'values', rest] = VALUES_POINTER.exec(pointer) ?? [];
  return match !== undefined && /^values(?:Object)?$/.test(field) ? [splitPointerKeys(rest)] : [];
}

/** The values that result from writing `value` at a JSON pointer. Without `value`, what is written is unknown. */
function readAssignment(file: SourceFile, pointer: string, value?: YamlNode): Values[] {
  const [match, field = 'valuesObject', rest] = VALUES_POINTER.exec(pointer) ?? [];
  if (match === undefined) return [];
  if (field === 'valuesObject' && (value ?? rest))
    return toAssignedValues(file, [[splitPointerKeys(rest), value ?? UNKNOWN_VALUE]]);
  if (field === 'values' && value) return readTemplatedValues(file, value.scalar?.value ?? '');
  if (!/parameters|^value/i.test(field)) return [];
  // An operation may add one parameter or a list of them, and what it replaces is not known.
  const items = field === 'parameters' && value ? [value, ...value.items].filter((item) => item.get('name')) : [];
  const helm = buildTree([[['parameters'], YamlNode.list(items)]]);
  return [toUnknownValues(file), ...readArgoParameters(file, helm)];
}

const isTest = (operation: YamlNode): boolean => textAt(operation, 'op') === 'test';

/** The values that a strategic merge patch sets. */
function readMergePatch(file: SourceFile, patch: YamlNode): ValuesSource[] {
  const spec = (patch.get('spec', 'template') ?? patch).get('spec');
  const sources = [spec?.get('source') ?? [], spec?.get('sources')?.items ?? []].flat();
  const readMap = (map: YamlNode | undefined): Values[] => (map ? [toReadOnly(indexValues(file, map))] : []);
  const hasOtherValues = spec?.get('valuesFrom') ?? spec?.get('chart', 'spec', 'valuesFiles');
  return [
    ...(hasOtherValues ? [toUnknownValues(file)] : []),
    ...readMap(spec?.get('values')),
    ...sources.flatMap((source) => [
      ...readValueFiles(file, source),
      ...readTemplatedValues(file, source.text('helm', 'values') ?? ''),
      ...readMap(source.get('helm', 'valuesObject')),
      ...readArgoParameters(file, source.get('helm')),
    ]),
  ];
}

/** The values that one operation of a JSON patch sets. */
function readOperation(file: SourceFile, operation: YamlNode): ValuesSource[] {
  const [pointer, value] = [textAt(operation, 'path'), operation.get('value')];
  if (!value || isTest(operation)) return [];
  if (VALUES_POINTER.test(pointer)) return readAssignment(file, pointer, value);
  // An operation further up, such as one that adds `/spec/source/helm`, sets what a merge patch of that map would.
  const path = splitPointerKeys(pointer.slice(1).replace(/\/sources\/[\d-]+/, '/source'));
  return readMergePatch(file, buildTree([[path, value]]));
}

const RELEASE_KINDS = ['HelmRelease', 'Application', 'ApplicationSet'];

/** `owner` is a kustomization, or the `spec` of a Flux Kustomization. */
export function readReleasePatches(files: Files, file: SourceFile, owner: YamlNode | undefined): Declaration[] {
  const patches = ['patches', 'patchesJson6902', 'patchesStrategicMerge'].flatMap(
    (key) => owner?.get(key)?.items ?? [],
  );
  return patches.flatMap((patch) => {
    const [target, path] = [patch.get('target'), patch.text('path')];
    const isForRelease = RELEASE_KINDS.includes(textAt(target, 'kind'));
    const inFile = isForRelease && path !== undefined ? files.read(besideFile(file, path))?.text : undefined;
    const text = patch.text('patch') ?? patch.scalar?.value ?? inFile ?? '';
    if (!/values|valueFiles|parameters/i.test(text)) return [];
    return (parseTemplateAsYaml({ path: file.path, text }).roots ?? []).flatMap((root): Declaration[] => {
      const kind = textAt(target ?? root, 'kind');
      const name = target ? target.text('name') : root.text('metadata', 'name');
      // A file with a whole object of the target's name is read as a patch by itself.
      if (!RELEASE_KINDS.includes(kind) || (inFile !== undefined && name && root.text('metadata', 'name') === name))
        return [];
      const site = toSite(file, name, patch.scalar ?? patch.entries[0]?.key);
      const listedAt = patch.get('patch')?.scalar ?? site.span;
      const sources = (
        root.isMap ? readMergePatch(file, root) : root.items.flatMap((each) => readOperation(file, each))
      ).map((source) => (isNamedFile(source) ? source : { ...source, isListed: true, listedAt }));
      const inspected = root.items.filter(isTest).flatMap((each) => listValuesPath(textAt(each, 'path')));
      const replaces = root.items.filter((each) => !isTest(each)).flatMap(listReplacedMap);
      return sources.length + inspected.length > 0
        ? [{ site, sources, patches: { kind, name }, replaces, inspected }]
        : [];
    });
  });
}

const toPointer = (fieldPath: string): string => `/${fieldPath.replace(/^\./, '').replaceAll('.', '/')}`;

/** The `replacements` of a kustomization that read or write the values of a release. */
export function readReplacements(files: Files, file: SourceFile, owner: YamlNode): Declaration[] {
  return (owner.get('replacements')?.items ?? []).flatMap((item) => {
    const toPatch = (selector: YamlNode | undefined, sources: Values[], inspected: Path[]): Declaration[] => {
      const [kind, name] = [textAt(selector, 'kind') || 'HelmRelease', selector?.text('name')];
      const site = toSite(file, name, item.entries[0]?.key);
      const isForValues = RELEASE_KINDS.includes(kind) && sources.length + inspected.length > 0;
      return isForValues ? [{ site, sources, inspected, patches: { kind, name } }] : [];
    };
    const path = item.text('path');
    const roots = path === undefined ? [item] : unlessBroken(() => files.parse(besideFile(file, path), parseYaml));
    return (roots ?? [])
      .flatMap((root) => (root.isMap ? [root] : root.items))
      .flatMap((replacement) => [
        ...toPatch(
          replacement.get('source'),
          [],
          listValuesPath(toPointer(textAt(replacement.get('source'), 'fieldPath'))),
        ),
        ...(replacement.get('targets')?.items ?? []).flatMap((target) => {
          const pointers = listTexts(target.get('fieldPaths')).map(toPointer);
          const sources = pointers.flatMap((pointer) => readAssignment(file, pointer));
          return toPatch(
            target.get('select'),
            sources,
            target.get('options', 'delimiter') ? pointers.flatMap(listValuesPath) : [],
          );
        }),
      ]);
  });
}
