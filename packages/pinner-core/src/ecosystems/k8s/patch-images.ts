// The images that a strategic merge patch or a JSON patch sets.
import { type Site, skip, type SkippedReference } from '../../model/reference';
import type { SourceFile } from '../../model/text';
import type { YamlNode, YamlScalar } from '../../syntax/yaml';
import { describeImage } from '../shared/image-reference';
import { splitPointer } from '../shared/json-pointer';
import { findField } from '../shared/kustomization';
import { unescapeText } from '../shared/manifest-filter';
import { toUneditedImage } from '../shared/unedited-image';
import { GITOPS, WORKLOADS } from './files';
import {
  findFields,
  type ImageField,
  type ImageReference,
  JOB_TEMPLATE,
  mergeAliases,
  POD_TEMPLATE,
  readNamedKindField,
  readOtherKindField,
  readPinnedField,
  searchFields,
  withFieldSpec,
} from './image-fields';
import { type FieldPath, ITEM, mayBeImage } from './image-paths';
import { parseInline } from './inline';
import type { NamedKinds, ObjectKind } from './kinds';

/** What a patch's `target` selects. It has no `kind` if that is missing or is a regular expression. */
export type PatchTarget = Partial<ObjectKind>;

export function readPatchTarget(patch: YamlNode): PatchTarget | undefined {
  const target = findField(patch, 'target')?.value;
  const read = (key: string): string | undefined =>
    /^[\w.-]+$/.exec((target && findField(target, key)?.value.scalar?.value) ?? '')?.[0];
  return target && { group: read('group'), kind: read('kind') };
}

export const mayPatchImages = (text: string): boolean => /containers|\bimage\b/i.test(unescapeText(text));

/** The operations of a JSON patch that have a value, each with its path. */
const listOperations = (root: YamlNode): { operation: YamlNode; at: FieldPath }[] =>
  root.items
    .filter((operation) => ['add', 'replace'].includes(operation.text('op') ?? ''))
    .map((operation) => ({
      operation,
      at: splitPointer(operation.text('path') ?? '').map((step) => (/^(-|[-+]?\d+)$/.test(step) ? ITEM : step)),
    }));

const findWorkloadFields = (root: YamlNode): ImageField[] =>
  [...POD_TEMPLATE, ...JOB_TEMPLATE].flatMap((path) => [
    ...findFields([root], path),
    ...listOperations(root)
      .filter(({ at }) => at.every((step, index) => path[index] === step))
      .flatMap(({ operation, at }) => findFields([operation], path, ['value', ...path.slice(at.length)])),
  ]);

function searchPatchFields(root: YamlNode): ImageField[] {
  if (root.isMap) return searchFields(root);
  return listOperations(root).flatMap(({ operation, at }) => {
    const value = operation.get('value');
    return [
      ...(mayBeImage(at) ? findFields([operation], at, ['value']) : []),
      ...(value ? searchFields(value, at) : []),
    ];
  });
}

function readOwnKind(root: YamlNode): PatchTarget {
  const group = root.text('apiVersion')?.replace(/\/?[^/]*$/, '');
  return { group, kind: root.text('kind') };
}

/** Without a `target`, each document is for its own kind. */
export function findPatchImages(
  file: SourceFile,
  roots: readonly YamlNode[],
  target: PatchTarget | undefined,
  named: NamedKinds,
): ImageReference[] {
  const references = roots.flatMap((root) => {
    const { group, kind } = target ?? readOwnKind(root);
    if (kind !== undefined && GITOPS.hasKind(kind)) return [];
    const objectKind = kind === undefined ? undefined : { group, kind };
    const known = kind === undefined || WORKLOADS.hasKind(kind) ? findWorkloadFields(root) : [];
    const others = searchPatchFields(root).filter(({ entry }) => !known.some((field) => field.entry === entry));
    const readOther = (field: ImageField): ImageReference[] =>
      objectKind && named.has(objectKind)
        ? readNamedKindField(file, field)
        : readOtherKindField(file, field, objectKind);
    return [
      ...known.flatMap((field) => withFieldSpec(readPinnedField(file, field), field, kind)),
      ...others.flatMap((field) => withFieldSpec(readOther(field), field, kind)),
    ];
  });
  return mergeAliases(references);
}

/** For something at `site` that sets an image which pinner cannot work out. */
export const toUnknownImage = (site: Site, reason: string): SkippedReference =>
  skip({ ...describeImage('', site), name: site.name, written: site.name }, 'unpinnable', reason);

export function readInlinePatch(
  file: SourceFile,
  scalar: YamlScalar,
  target: PatchTarget | undefined,
  named: NamedKinds,
): ImageReference[] {
  if (!mayPatchImages(scalar.value)) return [];
  const inline = parseInline(file, scalar);
  const site = { name: 'patch', path: file.path, span: scalar };
  if (!inline.roots) {
    const isForImages = /\bimage\b/.test(scalar.value) && !GITOPS.hasKind(target?.kind ?? '');
    return isForImages ? [toUnknownImage(site, 'the patch is not valid YAML; correct it')] : [];
  }
  const references = findPatchImages(inline.file, inline.roots, target, named);
  if (inline.file === file) return references;
  const hint = 'write the patch as a `|` block of one document, or move it to a file';
  return references.map(({ written, fieldSpec }) => ({
    ...toUneditedImage(written, site, 'it is in a patch that pinner cannot edit', hint),
    name: site.name,
    fieldSpec,
  }));
}
