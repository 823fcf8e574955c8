// Applies strategic merge patches and JSON patches.
import type { YamlNode } from '../../../syntax/yaml';
import { withoutDigest } from '../../../targets/image-name';
import { splitPointer } from '../../shared/json-pointer';
import { splitImage, UNKNOWN } from '../image-entry';
import { checkCopy } from './digest';
import { findSlots } from './field-path';
import { type Patch, readSelector } from './spec';
import type { BuildState, Resource } from './state';
import {
  copyValue,
  type Fields,
  getText,
  getValue,
  isText,
  limitSize,
  listTexts,
  setValue,
  toValue,
  type Value,
} from './value';
import { markWritten, noteWrite } from './writes';

/** Lists of named items, such as containers, merge by name. kustomize puts the items of the patch first. */
function mergeLists(old: readonly Value[], patch: readonly Value[]): Value[] {
  const named = patch.filter((item) => getText(item, 'name') !== undefined);
  if (named.length < patch.length) return patch.filter((item) => !getValue(item, '$patch')).map(copyValue);
  const haveOneName = (a: Value, b: Value): boolean => getText(a, 'name') === getText(b, 'name');
  return [
    ...named
      .filter((item) => getText(item, '$patch') !== 'delete')
      .map((item) =>
        merge(
          old.find((each) => haveOneName(each, item)),
          item,
        ),
      ),
    ...old.filter((each) => !named.some((item) => haveOneName(each, item))),
  ];
}

function merge(old: Value | undefined, patch: Value): Value {
  if (isText(patch)) return patch;
  if (Array.isArray(patch)) return mergeLists(Array.isArray(old) ? old : [], patch);
  const merged: Fields = old instanceof Map && getText(patch, '$patch') !== 'replace' ? old : new Map<string, Value>();
  for (const [key, value] of patch) {
    if (getText(value, '$patch') === 'delete') merged.delete(key);
    else if (key !== '$patch') merged.set(key, merge(merged.get(key), value));
  }
  return merged;
}

function applyMergePatch(state: BuildState, step: Patch, root: YamlNode): void {
  const { target, allowsNameChange } = step;
  const patch = toValue(step.getFile(), root);
  if (!(patch instanceof Map)) return;
  const selected = state.select(target ?? { ...readSelector(root.get('metadata')), kind: root.text('kind') });
  if (getText(patch, '$patch') === 'delete') {
    state.resources = state.resources.filter((each) => !selected.includes(each));
    return;
  }
  patch.delete('kind');
  const metadata = patch.get('metadata');
  if (metadata instanceof Map)
    for (const key of ['namespace', ...(allowsNameChange ? [] : ['name'])]) metadata.delete(key);
  for (const { fields } of selected) merge(fields, patch);
}

/** A pin may write out the `latest` that an image without a tag implies. */
const toFloating = (text: string): string => withoutDigest(text).replace(/:latest$/, '');

/** Reports each image that an `op: test` compares with `expected`. */
function checkTest(state: BuildState, { step }: Patch, resource: Resource, path: string[], expected: Value): void {
  const actual = getValue(resource.fields, ...path);
  for (const { value: wanted, path: below } of listTexts([expected])) {
    // The order of a stand-in's containers is not known.
    const images = resource.isStandIn
      ? [...[...listTexts(resource.fields)].map(({ value }) => value), ...state.assumedImages]
      : [getValue(actual, ...below.slice(1))].filter(isText);
    if ([...path, ...below.slice(1)].at(-1) !== 'image') continue;
    for (const image of images) {
      const isSame =
        toFloating(image.text) === toFloating(wanted.text) ||
        (wanted.text.includes('@') && splitImage(image.text).name === splitImage(wanted.text).name);
      if (!isSame && !image.text.includes(UNKNOWN)) continue;
      const isBroken = isSame && image.text.includes('@') && image.text !== wanted.text;
      const action = `compares the image with ${wanted.text} in an \`op: test\``;
      state.report({ image, step, action, advice: "test the container's name instead", isBroken });
    }
  }
}

function removeAt({ fields }: Resource, path: readonly string[]): void {
  for (const { parent, key } of findSlots(fields, path)) {
    if (Array.isArray(parent)) parent.splice(Number(key), 1);
    else parent.delete(key);
  }
}

function applyOperation(state: BuildState, patch: Patch, resource: Resource, operation: YamlNode): void {
  const [op, node] = [operation.text('op'), operation.get('value')];
  const [path, from] = [splitPointer(operation.text('path') ?? ''), splitPointer(operation.text('from') ?? '')];
  const isCopy = op === 'copy' || op === 'move';
  const copied = isCopy ? getValue(resource.fields, ...from) : undefined;
  const write = { step: patch.step, from, to: path };
  const value = copied ? markWritten(limitSize(copied), write) : node && toValue(patch.getFile(), node, path);
  if (isCopy) noteWrite(state, write, copied && limitSize(copied));
  if (op === 'remove' || op === 'move') removeAt(resource, isCopy ? from : path);
  if (isCopy) {
    const assumed = resource.isStandIn && from.at(-1) === 'image' ? state.assumedImages : [];
    for (const image of isText(value) ? [value] : assumed) checkCopy(state, patch.step, image, resource, path);
  }
  if (value === undefined || op === 'remove') return;
  if (op === 'test') return checkTest(state, patch, resource, path, value);
  for (const slot of findSlots(resource.fields, path, { create: true })) {
    const { parent, key } = slot;
    if (op === 'replace' || !Array.isArray(parent)) setValue(slot, copyValue(value));
    else parent.splice(path.at(-1) === '-' ? parent.length : Number(key), 0, copyValue(value));
  }
}

export function applyPatch(state: BuildState, patch: Patch): void {
  for (const root of patch.parse()) {
    if (root.isMap) applyMergePatch(state, patch, root);
    else if (patch.target) {
      for (const resource of state.select(patch.target))
        for (const operation of root.items) applyOperation(state, patch, resource, operation);
    }
  }
}
