// The value of `uses`: an action or a reusable workflow in a repository, or an image.
import type { Coordinates } from '../../model/coordinates';
import type { LockEntry } from '../../model/lock';
import { type Pin, type Reference, skip, type SkippedReference, type Source } from '../../model/reference';
import type { Target } from '../../model/target';
import type { Edit, SourceFile, Span, Spanned } from '../../model/text';
import { findStaleLabel, readLabel, writeLabel } from '../../syntax/label-comment';
import { lineEnd } from '../../syntax/lines';
import type { YamlNode, YamlScalar } from '../../syntax/yaml';
import { setScalar } from '../../syntax/yaml/edit';
import { gitTarget, isCommit, toGitCoordinates } from '../../targets/git';
import { findOwnerReason } from '../shared/owned-by-tool';
import { toYamlImage, type YamlImageData } from '../shared/yaml-image';

export const DOCKER_PREFIX = 'docker://';

const HOST = 'github.com';
const USES = /^(\w[\w-]*\/(?!\.\.?[/@])[\w.-]+)(\/[^@\s${}]*)?@(.*)$/;
const LOCAL = /^(\.\.?|\$)([/\\]|$)/;
/** The SLSA generator's workflows fail unless they are called by a tag. */
const NEEDS_TAG = /^slsa-framework\/slsa-github-generator\/\.github\/workflows\//i;

export interface ActionData {
  readonly kind: 'action';
  readonly file: SourceFile;
  readonly scalar: YamlScalar;
  /** The value without its ref: `owner/repo`, and any folder. */
  readonly action: string;
  /** Where the comment that names a commit's tag goes; undefined if the line has no room for one. */
  readonly labelAt?: number;
  readonly label?: Spanned;
}

const actionSource = (name: string | undefined): Source => ({
  kind: 'actions',
  names: name === undefined ? [] : [`${HOST}/${name}`, name],
});

const repositoryUrl = (name: string): string => `https://${HOST}/${name}`;

const actionCoordinates = (name: string, folder = ''): Coordinates =>
  toGitCoordinates(repositoryUrl(name), folder.slice(1) || undefined);

/** The reference for a `uses` that pinner cannot pin. Returns nothing for a local action. */
export function toUnpinnableUses(
  { path }: SourceFile,
  span: Span,
  written: string,
  reason: string,
): SkippedReference[] {
  if (LOCAL.test(written)) return [];
  const [, name, folder] = USES.exec(written) ?? [];
  const coordinates = name === undefined ? undefined : actionCoordinates(name, folder);
  return [
    {
      state: 'unpinnable',
      reason,
      name: name ?? written,
      path,
      span,
      written,
      coordinates,
      source: actionSource(name),
    },
  ];
}

/** Where the label comment can go: after the value, or after the step if that is a flow map that ends on this line. */
function findLabelOffset({ text }: SourceFile, step: YamlNode, { style, outer }: YamlScalar): number | undefined {
  if (style === 'block') return undefined;
  const { flowEnd = 0 } = step;
  const end = outer.end < flowEnd && flowEnd <= lineEnd(text, outer.end) ? flowEnd : outer.end;
  return end + (text[end] === ',' ? 1 : 0);
}

/** The reference in the `uses` of a step or a job. */
export function readUses(file: SourceFile, step: YamlNode): Reference<ActionData | YamlImageData>[] {
  const entry = step.entry('uses');
  const scalar = entry?.value.scalar;
  const written = scalar?.value.trim() ?? '';
  if (!entry || !scalar || written === '' || LOCAL.test(written)) return [];
  const ignoreCommentOffsets = [entry.key.start];
  if (written.startsWith(DOCKER_PREFIX))
    return [toYamlImage(file, scalar, { prefix: DOCKER_PREFIX, ignoreCommentOffsets })];

  const [, name, folder = '', ref = ''] = USES.exec(written) ?? [];
  if (name === undefined || !/^[^\s${}]+$/.test(ref)) {
    const reason = /[${]/.test(written) ? 'it is built from variables' : 'it is not a valid reference';
    return toUnpinnableUses(file, scalar, written, `${reason}; write it out as owner/repo@ref`);
  }
  if (NEEDS_TAG.test(written) && !isCommit(ref)) {
    const reason = 'the SLSA generator refuses to run unless it is called by a tag; keep an exact one, and exempt it';
    return toUnpinnableUses(file, scalar, written, reason);
  }

  const labelAt = findLabelOffset(file, step, scalar);
  const label = isCommit(ref) && labelAt !== undefined ? readLabel(file, labelAt) : undefined;
  const reference: Reference<ActionData> = {
    state: 'pinnable',
    name,
    path: file.path,
    span: scalar,
    ignoreCommentOffsets,
    written,
    coordinates: actionCoordinates(name, folder),
    source: actionSource(name),
    pin: isCommit(ref) ? { value: ref, label: label?.value } : undefined,
    data: { kind: 'action', file, scalar, action: name + folder, labelAt, label },
  };
  const ownerReason = findOwnerReason(file, scalar);
  return [ownerReason === undefined ? reference : skip(reference, 'allowed', ownerReason)];
}

/** `name` is `owner/repo`. */
export function actionTarget(name: string, { action, label }: ActionData): Target {
  return gitTarget({
    // GitHub ignores case, so another spelling is not drift.
    address: { repository: `${HOST}/${name.toLowerCase()}` },
    url: repositoryUrl(name),
    parseRef: (requested) => requested.slice(requested.indexOf('@') + 1),
    withRef: (_, ref) => `${action}@${ref}`,
    label: label?.value,
    exactLabel: true,
  });
}

export function writeAction(data: ActionData, pin: Pin, entries: readonly LockEntry[]): Edit[] {
  const { file, scalar, action, labelAt, label } = data;
  const comment =
    labelAt === undefined ? [] : writeLabel(file, labelAt, pin.label, label ?? findStaleLabel(file, labelAt, entries));
  return [setScalar(file, scalar, `${action}@${pin.value}`), ...comment];
}
