// The value of `uses`: an action or a reusable workflow in a repository, or an image.
import type { Coordinates } from '../../model/coordinates';
import { type Reference, skip, type SkippedReference, type Source } from '../../model/reference';
import type { Target } from '../../model/target';
import type { SourceFile, Span } from '../../model/text';
import type { YamlNode } from '../../syntax/yaml';
import { gitTarget } from '../../targets/git';
import { isCommit, toGitCoordinates } from '../../targets/git-address';
import { joinPath } from '../../util/paths';
import { findOwnerReason } from '../shared/owned-by-tool';
import { readRefScalar, type RefScalar } from '../shared/ref-scalar';
import { toYamlImage, type YamlImageData } from '../shared/yaml-image';

export const DOCKER_PREFIX = 'docker://';

const HOST = 'github.com';
const USES = /^(\w[\w-]*\/(?!\.\.?[/@])[\w.-]+)(\/[^@\s${}]*)?@(.*)$/;
const LOCAL = /^(\.\.?|\$)([/\\]|$)/;
/** The SLSA generator's workflows fail unless they are called by a tag. */
const NEEDS_TAG = /^slsa-framework\/slsa-github-generator\/\.github\/workflows\//i;

export interface ActionData extends RefScalar {
  readonly kind: 'action';
  /** The action's folder, or the workflow's file, in its repository. */
  readonly folder: string;
}

const actionSource = (name: string | undefined): Source => ({
  kind: 'actions',
  names: name === undefined ? [] : [`${HOST}/${name}`, name],
});

export const repositoryUrl = (name: string): string => `https://${HOST}/${name}`;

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

  const place = readRefScalar(file, step, scalar, ref, { prefix: `${name}${folder}@` });
  const reference: Reference<ActionData> = {
    state: 'pinnable',
    name,
    path: file.path,
    span: scalar,
    ignoreCommentOffsets,
    written,
    coordinates: actionCoordinates(name, folder),
    source: actionSource(name),
    pin: isCommit(ref) ? { value: ref, label: place.label?.value } : undefined,
    data: { kind: 'action', folder: joinPath(`.${folder}`), ...place },
  };
  const ownerReason = findOwnerReason(file, scalar);
  return [ownerReason === undefined ? reference : skip(reference, 'allowed', ownerReason)];
}

/** `name` is `owner/repo`. */
export function actionTarget(name: string, { prefix, label }: ActionData): Target {
  return gitTarget({
    // GitHub ignores case, so another spelling is not drift.
    address: { repository: `${HOST}/${name.toLowerCase()}` },
    url: repositoryUrl(name),
    parseRef: (requested) => requested.slice(requested.indexOf('@') + 1),
    withRef: (_, ref) => prefix + ref,
    label: label?.value,
    exactLabel: true,
  });
}
