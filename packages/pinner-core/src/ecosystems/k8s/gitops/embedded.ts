// The sources of Flux and Argo CD that stand in a template, in a chart's values, or inside another object.
import { LIMITS } from '../../../model/limits';
import { type ReferenceBase, skip, type SkippedReference } from '../../../model/reference';
import type { SourceFile, Span, Spanned } from '../../../model/text';
import { type OutlineNode, readOutline } from '../../../syntax/outline';
import { findDocumentSpans } from '../../../syntax/yaml/documents';
import { isCommit } from '../../../targets/git-address';
import { isDigest } from '../../../targets/image-name';
import { hasValuesName } from '../../shared/file-kinds';
import { describeImage } from '../../shared/image-reference';
import { readPlainKind } from '../../shared/manifest-filter';
import type { Manifest } from '../../shared/manifests';
import { mentionsSource } from '../files';
import { describeRepository, isGitUrl } from '../git-ref';
import { HOLDS_COMMIT } from './references';

/** A patch is reported with its step, and a generator's element with the source that uses it. */
const SKIPPED_KEY = /^(patch(es\w*)?|elements|status|annotations|openAPIV3Schema|validate)$/;

/** In an object that has been parsed, only these keys hold sources that have not been read. */
const UNREAD_KEY = /^(values|valuesObject|templatePatch)$/;

const REASON = 'it is in a template, in values or in another object; write a commit or a digest, or add it to `own`';

const findChild = (node: OutlineNode | undefined, key: string): OutlineNode | undefined =>
  node?.children.find((child) => child.key === key);

class Outline {
  readonly addresses: Address[] = [];
  /** The anchored values, by their aliases. */
  private readonly anchored = new Map<string, string>();

  constructor(
    readonly file: SourceFile,
    span: Span,
  ) {
    this.visit(readOutline(file.text, span), []);
  }

  private visit(node: OutlineNode, above: readonly OutlineNode[]): void {
    const [anchor, value] = node.values;
    if (value && anchor?.value.startsWith('&')) this.anchored.set(anchor.value.replace('&', '*'), value.value);
    if (node.key === 'repoURL' || node.key === 'url') this.addresses.push({ node, above });
    if (SKIPPED_KEY.test(node.key) || above.length > LIMITS.nesting) return;
    for (const child of node.children) this.visit(child, [node, ...above]);
  }

  readValue({ values }: OutlineNode): Spanned | undefined {
    const [first, last] = [values.find(({ value }) => !value.startsWith('&')), values.at(-1)];
    if (!first || !last) return undefined;
    const value = this.anchored.get(first.value) ?? this.file.text.slice(first.start, last.end);
    return { value, start: first.start, end: last.end };
  }

  /** Empty if there is no such value. */
  text(root: OutlineNode | undefined, ...keys: string[]): string {
    const node = keys.reduce(findChild, root);
    return (node && this.readValue(node)?.value) ?? '';
  }
}

/** A key that may hold an address, with the nodes above it, nearest first. */
interface Address {
  readonly node: OutlineNode;
  readonly above: readonly OutlineNode[];
}

/** Other tools have a `repoURL` too, and a chart's values may give one to a repository of charts. */
function isArgoGitSource(outline: Outline, { above }: Address, url: string): boolean {
  const has = (...keys: string[]): boolean => keys.some((key) => outline.text(above[0], key) !== '');
  if (url.startsWith('oci://') || (has('chart', 'chartName') && !has('path'))) return false;
  const owner = above.find((each) => each.key.startsWith('values') || findChild(each, 'kind'));
  if (/^Application(Set)?$/.test(outline.text(owner, 'kind'))) return true;
  return has('path') || (has('targetRevision') && (has('ref') || isGitUrl(url)));
}

function readSource(outline: Outline, address: Address): SkippedReference[] {
  const { node, above } = address;
  const [parent] = above;
  const url = outline.readValue(node);
  if (!url) return [];
  const site = { path: outline.file.path, span: url, ignoreCommentOffsets: [node.start] };
  const findFirst = (map: OutlineNode | undefined, ...keys: string[]): string =>
    keys.map((each) => outline.text(map, each)).find(Boolean) ?? '';
  const toGitSource = (written: string): SkippedReference[] => {
    const base: ReferenceBase = { ...site, ...describeRepository(url.value), written };
    return [isCommit(written) ? skip(base, 'allowed', HOLDS_COMMIT) : skip(base, 'unpinnable', REASON)];
  };
  if (node.key === 'repoURL')
    return isArgoGitSource(outline, address, url.value)
      ? toGitSource(findFirst(parent, 'targetRevision', 'revision'))
      : [];

  const object = parent?.key === 'spec' ? above[1] : undefined;
  const kind = outline.text(object, 'apiVersion').startsWith('source.toolkit.') ? outline.text(object, 'kind') : '';
  const written = findFirst(findChild(parent, 'ref'), 'commit', 'digest', 'name', 'semver', 'tag', 'branch');
  if (kind === 'GitRepository') return toGitSource(written);
  // The `helm` ecosystem lists a chart.
  if (kind !== 'OCIRepository' || /chartRef|helm\.chart/.test(outline.file.text)) return [];
  const base = { ...describeImage(url.value.replace(/^oci:\/\//, ''), site), written };
  return [isDigest(written) ? skip(base, 'allowed', 'it names a digest') : skip(base, 'unpinnable', REASON)];
}

/** `parsed` are the objects of the file whose own sources have been read. */
export function findEmbeddedSources(file: SourceFile, parsed: readonly Manifest[] = []): SkippedReference[] {
  if (!mentionsSource(file.text)) return [];
  const keyOffsets = parsed.flatMap(({ node }) => node.entries[0]?.key.start ?? []);
  return findDocumentSpans(file.text).flatMap((span) => {
    const text = file.text.slice(span.start, span.end);
    const isParsed = keyOffsets.some((offset) => span.start <= offset && offset < span.end);
    const mayHaveMore = isParsed
      ? /values|templatePatch/.test(text)
      : text.includes('apiVersion') || hasValuesName(file.path);
    if (!mayHaveMore || !mentionsSource(text) || readPlainKind(text) === 'CustomResourceDefinition') return [];
    const outline = new Outline(file, span);
    return outline.addresses
      .filter(({ above }) => !isParsed || above.some(({ key }) => UNREAD_KEY.test(key)))
      .flatMap((address) => readSource(outline, address));
  });
}
