// What Helmfile downloads with go-getter: charts, bases, sub-helmfiles and values files.
import type { LockEntry } from '../../../model/lock';
import { type Pin, type Reference, type ReferenceBase, skip } from '../../../model/reference';
import type { Target } from '../../../model/target';
import { type Edit, NO_SPAN, type SourceFile, type Spanned } from '../../../model/text';
import { replace } from '../../../syntax/edits';
import { findStaleLabel, readLabel, writeLabel } from '../../../syntax/label-comment';
import { lineStart } from '../../../syntax/lines';
import type { YamlScalar } from '../../../syntax/yaml';
import { setScalar } from '../../../syntax/yaml/edit';
import { hasVariables } from '../../../targets/chart';
import { gitTarget } from '../../../targets/git';
import { isCommit, toGitAddress, toGitCoordinates } from '../../../targets/git-address';
import { redact } from '../../../util/redact';
import { findOwnerReason } from '../../shared/owned-by-tool';
import type { HelmfileMap } from './document';

export interface GitFileData {
  readonly kind: 'helmfile-git';
  readonly file: SourceFile;
  readonly scalar: YamlScalar;
  /** What `git ls-remote` is given. */
  readonly url: string;
  readonly label?: Spanned;
}

/** `getter::scheme://user@host/repository@path?query`. The helm-git plugin has `git+scheme://`. */
const ADDRESS = /^(\w+::|git\+)?([\w+]+:\/\/[^/?]*[^@?]*?)(?:(?:@|\/\/)([^?]*))?(?:\?(.*))?$/s;
const REF = /(?<=[?&]ref=)(?:\{\{.*?\}\}|[^&])*/;

const parseRef = (text: string): string | undefined => REF.exec(text)?.[0].replaceAll('%2F', '/') || undefined;

const withRef = (text: string, ref: string): string =>
  REF.test(text) ? text.replace(REF, ref) : `${text}${text.includes('?') ? '&' : '?'}ref=${ref}`;

function describe(item: HelmfileMap, text: string, kind: 'charts' | 'git'): ReferenceBase {
  const [, , url = '', subpath] = ADDRESS.exec(text) ?? [];
  const isKnown = url !== '' && !hasVariables(url.replace(/\/\/[^/]*@/, '//'));
  const address = toGitAddress(url);
  return {
    name: isKnown ? address : redact(text),
    path: item.document.file.path,
    span: item.node.scalar ?? NO_SPAN,
    written: text,
    coordinates: isKnown ? toGitCoordinates(url, subpath) : undefined,
    source: { kind, names: isKnown ? [address] : [] },
  };
}

function findObstacle(text: string): string | undefined {
  const [, getter, , subpath, query = ''] = ADDRESS.exec(text) ?? [];
  if (hasVariables(text)) return 'the address is built from variables; write it out';
  if (getter === 'git+') return 'only the helm-git plugin reads this repository; write a commit as its `ref`';
  if (getter !== 'git::') return 'it is downloaded on each run, and has no version; keep a copy in the repository';
  if (subpath === undefined) return 'the address does not show where the repository ends; write `repository@path`';
  return /(^|&)depth=/.test(query) ? 'a clone with `depth` cannot check out a commit; remove `depth`' : undefined;
}

/** `item` is the scalar that holds the address `text`. A chart is judged as one, and all else as a git source. */
export function toRemoteReference(item: HelmfileMap, text: string, kind: 'charts' | 'git'): Reference<GitFileData> {
  const base = describe(item, text, kind);
  const [{ file }, { scalar }, ref] = [item.document, item.node, parseRef(text)];
  const ownerReason = findOwnerReason(file, scalar);
  if (ownerReason !== undefined) return skip(base, 'allowed', ownerReason);
  const obstacle = findObstacle(text);
  if (obstacle !== undefined || !scalar || !base.coordinates)
    return isCommit(ref) ? skip(base, 'allowed', 'it names a commit') : skip(base, 'unpinnable', obstacle ?? '');
  const label = isCommit(ref) ? readLabel(file, scalar.outer.end) : undefined;
  return {
    ...base,
    state: 'pinnable',
    coordinates: base.coordinates,
    pin: ref !== undefined && isCommit(ref) ? { value: ref, label: label?.value } : undefined,
    data: { kind: 'helmfile-git', file, scalar, url: ADDRESS.exec(text)?.[2] ?? '', label },
  };
}

export const gitFileTarget = ({ url, label }: GitFileData): Target =>
  gitTarget({ address: { repository: toGitAddress(url) }, url, parseRef, withRef, label: label?.value });

export function writeGitFile({ file, scalar, label }: GitFileData, pin: Pin, entries: readonly LockEntry[]): Edit[] {
  const { end } = scalar.outer;
  const old = label ?? findStaleLabel(file, end, entries);
  const comment = scalar.style === 'block' ? [] : writeLabel(file, end, pin.label, old);
  const address = withRef(scalar.value.trim(), pin.value);
  // A `?` needs quotes only inside brackets.
  const isInBrackets = /[[{]/.test(file.text.slice(lineStart(file.text, scalar.start), scalar.start));
  const staysPlain = scalar.style === 'plain' && (!isInBrackets || scalar.value.includes('?'));
  return [staysPlain ? replace(file.path, scalar, address) : setScalar(file, scalar, address), ...comment];
}
