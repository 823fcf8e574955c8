// What the patches and replacements of a kustomization do to the sources and images of Flux and Argo CD objects.
import type { Span } from '../../../model/text';
import type { YamlNode } from '../../../syntax/yaml';
import { splitPointer } from '../../shared/json-pointer';
import { matchesPattern } from '../../shared/kustomize-pattern';
import { unescapeText } from '../../shared/manifest-filter';
import type { Manifest } from '../../shared/manifests';
import { type BuildSpec, listSteps, type Patch, readSelector, type Replacement, type Selector } from '../build/spec';
import type { Step } from '../build/state';
import { isText, listTexts, toValue } from '../build/value';
import { PATCHED } from '../files';
import type { FieldPath } from '../image-paths';

export interface FieldChange {
  /** `image`: a field of an item of `images`, or a whole item in Argo CD's form. */
  readonly field: (typeof FIELDS)[number][0];
  readonly path: FieldPath;
  /** `read`: the step tests or copies the field. `edit`: it changes the field, and leaves what is around it. */
  readonly action: 'read' | 'edit' | 'remove' | 'set';
  /** The new text, if it is known. */
  readonly value?: string;
  /** Where the patch has the new text. */
  readonly span?: Span;
}

export interface Change {
  readonly step: Step;
  readonly selector: Selector;
  readonly patch?: Patch;
  /** The document of a strategic merge patch. */
  readonly merged?: YamlNode;
  readonly fields: readonly FieldChange[];
}

const FIELDS = [
  ['url', /^spec\/((sync\/)?url|endpoint|bucketName)$|\/repoURL$/],
  ['revision', /^spec\/((sync\/)?ref(\/\w+)?|chart\/spec\/version)$|\/targetRevision$|\/git\/revision$/],
  ['chart', /\/(source|sources\/[^/]+|chart\/spec)\/chart$/],
  ['sourceRef', /^spec\/chart\/spec\/sourceRef\/(kind|name)$/],
  ['image', /^spec\/images(\/|$)|\/kustomize\/images(\/|$)/],
  ['patch', /(^spec|\/kustomize)\/patches\/[^/]+\/patch$/],
] as const;

/** A whole source, which a step may copy. */
const SOURCE = /^spec(\/template\/spec)?\/(source|sources(\/[^/]+)?)$/;

const isMatch = (pattern: string | undefined, text: string): boolean =>
  !pattern || matchesPattern(`^(?:${pattern})$`, text) !== false;

const maySelectSource = ({ kind }: Selector): boolean => PATCHED.names.some((each) => isMatch(kind, each));

/** A kustomization in between may have added a prefix or a suffix to the name. */
export const selects = (selector: Selector, { kind, name = '' }: Pick<Manifest, 'kind' | 'name'>): boolean =>
  isMatch(selector.kind, kind) && (isMatch(selector.name, name) || selector.name?.includes(name) === true);

function toFieldChanges(path: FieldPath, action: FieldChange['action'], value?: string, span?: Span): FieldChange[] {
  const text = path.join('/');
  if (/^spec\/values\/|\/helm\//.test(text)) return [];
  if (SOURCE.test(text) && value === undefined) return [{ field: 'url', path: [...path, 'repoURL'], action }];
  return FIELDS.filter(([, pattern]) => pattern.test(text)).map(([field]) => ({ field, path, action, value, span }));
}

export const findNode = (root: YamlNode, path: FieldPath): YamlNode | undefined =>
  path.reduce<YamlNode | undefined>((node, key) => node?.get(key) ?? node?.items[Number(key)], root);

function listWritten(patch: Patch, node: YamlNode, at: FieldPath): FieldChange[] {
  const value = toValue(patch.getFile(), node, at);
  if (isText(value)) return toFieldChanges(at, 'edit', value.text, node.scalar);
  return [...listTexts(value, at)].flatMap((each) =>
    toFieldChanges(each.path, 'set', each.value.text, findNode(node, each.path.slice(at.length))?.scalar),
  );
}

function readOperation(patch: Patch, operation: YamlNode): FieldChange[] {
  const [path = [], from = []] = ['path', 'from'].map((key) => splitPointer(operation.text(key) ?? ''));
  const [op, value] = [operation.text('op'), operation.get('value')];
  if (op === 'test' || op === 'remove') return toFieldChanges(path, op === 'test' ? 'read' : 'remove');
  if (op === 'copy' || op === 'move') return [...toFieldChanges(from, 'read'), ...toFieldChanges(path, 'edit')];
  return value ? listWritten(patch, value, path) : [];
}

function readPatch(patch: Patch): Change[] {
  const { step, target, text } = patch;
  if (target && !maySelectSource(target)) return [];
  if (!/repoURL|evision|\b(url|ref|images?|sources?|chart|endpoint|bucketName)\b/.test(unescapeText(text))) return [];
  return patch.parse().map((root) => ({
    step,
    selector: target ?? { ...readSelector(root.get('metadata')), kind: root.text('kind') },
    patch,
    merged: root.isMap ? root : undefined,
    fields: root.isMap ? listWritten(patch, root, []) : root.items.flatMap((each) => readOperation(patch, each)),
  }));
}

function readReplacement({ step, source, literal, cut, targets }: Replacement): Change[] {
  const read = source ? [{ step, selector: source.selector, fields: toFieldChanges(source.path, 'read') }] : [];
  const written = targets.map((target) => {
    const value = (cut ?? target.cut) ? undefined : literal;
    return {
      step,
      selector: target.select,
      fields: target.paths.flatMap((path) => toFieldChanges(path, 'edit', value)),
    };
  });
  return [...read, ...written];
}

export function listChanges(spec: BuildSpec): Change[] {
  return listSteps(spec)
    .flatMap((each) =>
      each.type === 'patch' ? readPatch(each) : each.type === 'replacement' ? readReplacement(each) : [],
    )
    .filter(({ selector, fields }) => fields.length > 0 && maySelectSource(selector));
}

/** Whether a commit in the source of an object of this kind would change the result of the step. */
export function conflictsWithCommit({ fields }: Change, kind: string): boolean {
  const touched = fields.filter(({ field }) => field === 'url' || field === 'revision');
  // Flux would prefer the commit to the step's branch or tag. In Argo CD, a new revision takes the commit's place.
  if (kind === 'GitRepository' || touched.some(({ action }) => action === 'read')) return touched.length > 0;
  return touched.length > 0 && !touched.some(({ field }) => field === 'revision');
}

/** Whether the step reads an item of `images`, or changes one field of it and would leave a digest there. */
export const conflictsWithDigest = ({ fields }: Change): boolean =>
  fields.some(
    ({ field, action, path, value }) =>
      field === 'image' &&
      (action === 'read' ||
        (action !== 'set' && (path.at(-3) === 'images' || (action === 'edit' && value === undefined)))),
  );
