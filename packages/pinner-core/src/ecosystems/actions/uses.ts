// The value of `uses`: an action or a reusable workflow in a repository, or an image.
import type { Reference, Source } from '../../model/reference';
import type { SourceFile } from '../../model/text';
import { readLabel, staleLabel, writeLabel } from '../../syntax/label-comment';
import { lineEnd } from '../../syntax/lines';
import type { YamlNode, YamlScalar } from '../../syntax/yaml';
import { setScalar } from '../../syntax/yaml/edit';
import { gitTarget, isCommit } from '../../targets/git';
import { ownedByTool } from '../shared/owned-by-tool';
import { skip } from '../shared/skip';
import { yamlImage } from '../shared/yaml-image';

export const DOCKER = 'docker://';

const HOST = 'github.com';
const USES = /^(\w[\w-]*\/(?!\.\.?[/@])[\w.-]+)(\/[^@\s${}]*)?@(.*)$/;
const LOCAL = /^(\.\.?|\$)([/\\]|$)/;
/** Its workflows check that they were called by a tag, and fail otherwise. */
const NEEDS_TAG = /^slsa-framework\/slsa-github-generator\/\.github\/workflows\//i;

const sourceOf = (name: string | undefined): Source => ({
  kind: 'actions',
  names: name === undefined ? [] : [`${HOST}/${name}`, name],
});

/** A `uses` that no edit can make exact. */
export function unpinnableUses(path: string, offset: number, written: string, reason: string): Reference[] {
  if (LOCAL.test(written)) return [];
  const name = USES.exec(written)?.[1];
  return [{ state: 'unpinnable', reason, name: name ?? written, path, offset, written, source: sourceOf(name) }];
}

/** Where a comment may follow: after the value, or after a step that is a flow map on the value's line. */
function labelOffset({ text }: SourceFile, step: YamlNode, { style, outer }: YamlScalar): number | undefined {
  if (style === 'block') return undefined;
  const { flowEnd = 0 } = step;
  const end = outer.end < flowEnd && flowEnd <= lineEnd(text, outer.end) ? flowEnd : outer.end;
  return end + (text[end] === ',' ? 1 : 0);
}

/** The reference of a step or a job. */
export function usesOf(file: SourceFile, step: YamlNode): Reference[] {
  const entry = step.entry('uses');
  const scalar = entry?.value.scalar;
  const written = scalar?.value.trim() ?? '';
  if (!entry || !scalar || written === '' || LOCAL.test(written)) return [];
  const ignoreCommentOffsets = [entry.key.start];
  if (written.startsWith(DOCKER)) return [yamlImage(file, scalar, { prefix: DOCKER, ignoreCommentOffsets })];

  const { path } = file;
  const [, name, folder = '', ref = ''] = USES.exec(written) ?? [];
  if (name === undefined || !/^[^\s${}]+$/.test(ref)) {
    const reason = /[${]/.test(written) ? 'it is built from variables' : 'it is not a valid reference';
    return unpinnableUses(path, scalar.start, written, `${reason}; write it out as owner/repo@ref`);
  }
  if (NEEDS_TAG.test(written) && !isCommit(ref)) {
    const reason = 'the SLSA generator refuses to run unless it is called by a tag; keep an exact one, and exempt it';
    return unpinnableUses(path, scalar.start, written, reason);
  }

  const withRef = (next: string): string => `${name}${folder}@${next}`;
  const labelAt = labelOffset(file, step, scalar);
  const label = isCommit(ref) && labelAt !== undefined ? readLabel(file, labelAt) : undefined;
  // GitHub ignores case, so another spelling is no drift.
  const repository = `${HOST}/${name.toLowerCase()}`;
  const reference: Reference = {
    state: 'pinnable',
    name,
    path,
    offset: scalar.start,
    ignoreCommentOffsets,
    written,
    source: sourceOf(name),
    pin: isCommit(ref) ? { value: ref, label: label?.value } : undefined,
    target: gitTarget({
      address: { repository },
      url: `https://${HOST}/${name}`,
      refOf: (requested) => requested.slice(requested.indexOf('@') + 1),
      withRef: (_, next) => withRef(next),
      label: label?.value,
      exactLabel: true,
    }),
    rewrite: (pin, entries) => [
      setScalar(file, scalar, withRef(pin.value)),
      ...(labelAt === undefined
        ? []
        : writeLabel(file, labelAt, pin.label, label ?? staleLabel(file, labelAt, entries))),
    ],
  };
  const owner = ownedByTool(file, scalar);
  return [owner === undefined ? reference : skip(reference, 'allowed', owner)];
}
