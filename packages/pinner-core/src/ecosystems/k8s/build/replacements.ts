// Applies `replacements`, and follows `vars` to where they are used.
import { parseImage, withoutDigest } from '../../../targets/image-name';
import { matchesPattern } from '../../shared/kustomize-pattern';
import { splitImage, UNKNOWN } from '../image-entry';
import { checkCopy, isPinnedText, withDigest } from './digest';
import { findSlots } from './field-path';
import type { Cut, FieldSource, Replacement, ReplacementTarget, Variable } from './spec';
import type { BuildState, Resource, Step } from './state';
import { getValue, isText, limitSize, listTexts, setValue, type Text, toText, UNKNOWN_TEXT, type Value } from './value';
import { markWritten, noteWrite, toReplacementWrite } from './writes';

/** Decides a step such as `[name=web]`, and reports one such as `[image=redis:7]` whose result a digest would change. */
function createFilter(state: BuildState, step: Step, test: (text: string, wanted: string) => boolean) {
  return (image: Text, wanted: string): boolean => {
    const isFound = test(image.text, wanted);
    if (image.sites.length > 0 && test(withoutDigest(image.text), wanted) !== test(withDigest(image.text), wanted)) {
      const [action, advice] = ['finds a container by its image', 'find it by its name instead'];
      state.report({ image, step, action, advice, isBroken: !isFound && isPinnedText(image) });
    }
    return isFound;
  };
}

/** The values that a source may have. There are several only if pinner cannot read the object. */
function readSource(state: BuildState, step: Step, { selector, path }: FieldSource): Value[] {
  const matches = createFilter(state, step, (text, wanted) => text === wanted);
  return state.select(selector).flatMap(({ fields, isStandIn }) => {
    const found = findSlots(fields, path, { matches }).map(({ parent, key }) => getValue(parent, key));
    const known = found.filter((value) => value !== undefined).map(limitSize);
    return known.length === 0 && isStandIn && path.at(-1) === 'image' ? state.assumedImages : known;
  });
}

function cutSource(state: BuildState, step: Step, image: Text, { delimiter, index }: Cut): Text {
  if (image.text === UNKNOWN) return image;
  const cut = (text: string): string | undefined => text.split(delimiter)[index];
  const [piece = UNKNOWN, floating] = [cut(image.text), cut(withoutDigest(image.text))];
  if (floating === cut(withDigest(image.text))) return toText(piece);
  if (piece === image.text && !withDigest(piece).includes(delimiter)) return image;
  // A piece such as `7@sha256` means nothing. The one after the last slash is still an image.
  const isBroken = isPinnedText(image) && piece.includes('@') && delimiter !== '/';
  const action = `cuts the image apart at "${delimiter}"`;
  state.report({ image, step, action, advice: 'take that part from another field', isBroken });
  return piece.includes('@') && !isBroken ? { ...image, text: piece } : toText(piece);
}

/** Writes `source` as one piece of the target's text. */
function joinTarget(state: BuildState, step: Step, image: Text, source: string, { delimiter, index }: Cut): Text {
  const join = (text: string): string =>
    text
      .split(delimiter)
      .toSpliced(Math.max(index, 0), index < 0 ? 0 : 1, source)
      .join(delimiter);
  const text = join(image.text);
  if (join(withoutDigest(image.text)) !== join(withDigest(image.text))) {
    const [before, after] = [splitImage(image.text), splitImage(text)];
    const keepsDigest = isPinnedText(image) && text.includes(before.digest?.split(':')[1] ?? '@');
    // The same digest under another name is valid, if that name is a mirror.
    const isBroken = keepsDigest && (after.tag !== before.tag || !parseImage(text.replace(UNKNOWN, 'name')));
    const action = 'rewrites a part of the image, and would keep its digest';
    state.report({ image, step, action, advice: 'set that part under `images` instead', isBroken, result: text });
  }
  return toText(text);
}

function writeTarget(
  state: BuildState,
  replacement: Replacement,
  values: Value[],
  resource: Resource,
  target: ReplacementTarget,
): void {
  const { step } = replacement;
  const { cut } = target;
  const [value = UNKNOWN_TEXT] = values.filter((each) => !isText(each) || !each.isAssumed);
  const source = isText(value) ? value : UNKNOWN_TEXT;
  const matches = createFilter(state, step, (text, wanted) => matchesPattern(wanted, text) !== false);
  for (const path of target.paths) {
    for (const image of values.filter(isText)) {
      // A delimiter such as the `=` of `--image=…` leaves the image whole.
      if (!cut || /^[=,;\s]+$/.test(cut.delimiter)) checkCopy(state, step, image, resource, path);
      else {
        const action = `joins the image with other text at "${cut.delimiter}"`;
        state.report({ image, step, action, advice: 'write that value out', isBroken: false });
      }
    }
    for (const slot of findSlots(resource.fields, path, { create: true, matches })) {
      const old = getValue(slot.parent, slot.key);
      const write = toReplacementWrite(replacement, target, path);
      noteWrite(state, write, cut ? old : value);
      if (!cut) setValue(slot, markWritten(value, write));
      else if (isText(old) && old.text !== UNKNOWN) {
        const joined = joinTarget(state, step, old, source.text, cut);
        if (/@sha256:\w+[:/@.-]/.test(joined.text)) {
          const action = 'writes more text after the digest';
          state.report({ image: source, step, action, advice: 'write that value out', isBroken: true });
        }
        setValue(slot, markWritten({ ...joined, sites: source.sites }, write));
      } else if (resource.isStandIn && path.at(-1) === 'image') {
        for (const image of state.assumedImages) joinTarget(state, step, image, source.text, cut);
      }
    }
  }
}

export function applyReplacement(state: BuildState, replacement: Replacement): void {
  const { step, source, literal, cut, targets } = replacement;
  const whole = source ? readSource(state, step, source) : [toText(literal ?? UNKNOWN)];
  const values = whole.map((value) => (cut && isText(value) ? cutSource(state, step, value, cut) : value));
  for (const target of targets) {
    for (const resource of state.select(target.select)) {
      const canReject = !resource.isStandIn && !state.hasUnknownMetadata;
      if (canReject && target.reject.some((selector) => state.matches(resource, selector))) continue;
      writeTarget(state, replacement, values, resource, target);
    }
  }
}

/** Reports each use of a variable that holds an image, unless it is a whole value or the value of an option. */
export function checkVariable(state: BuildState, { step, name, source }: Variable): void {
  const use = `$(${name})`;
  for (const image of readSource(state, step, source).filter(isText)) {
    if (image.sites.length === 0) continue;
    const report = (action: string): void =>
      state.report({ image, step, action, advice: 'write that value out', isBroken: false });
    if (state.hasUnknownObjects) report('gives the image to objects that pinner cannot read');
    for (const resource of state.resources) {
      for (const { value, path } of listTexts(resource.fields)) {
        if (!value.text.includes(use)) continue;
        checkCopy(state, step, image, resource, path);
        const [before = '', ...after] = value.text.trim().split(use);
        if (/^([\w.-]+=)?$/.test(before) && after.join(use) === '') continue;
        // Text right after the image, as in `$(IMAGE)-debug`, lands in its digest.
        const isBroken = isPinnedText(image) && after.some((text) => /^[\w:@-]/.test(text));
        const action = `puts the image into other text, at ${path.join('.')}`;
        state.report({ image, step, action, advice: 'write that value out', isBroken });
      }
    }
  }
}
