// Picks the images out of one document's outline.
import type { Span } from '../../model/text';
import type { OutlineNode, OutlineValue } from '../../syntax/outline';
import { unescapeText } from '../shared/manifest-filter';
import { isContainerImage, isMachineImage, isNoReference, isSurelyContainerImage } from './context';
import { type Entry, listEntries } from './entries';
import type { SearchedFile } from './files';
import { hasGlobalRegistry, isOtherPart, isRepositoryKey, type JoinedImage, joinParts } from './parts';
import { findMeaning, type Meaning } from './roles';
import { findShape, hasKnownName, hasVariable, type Shape } from './shape';

export interface Candidate extends JoinedImage {
  readonly entry: Entry;
  readonly span: Span;
  /** Whether `text` is code, such as `var.image`. */
  readonly isExpression?: boolean;
  /** Whether something else may put a registry before `text`. */
  readonly isRegistryUnknown?: boolean;
}

/** The most words and strings in an expression that is still searched. */
const MAX_WORDS = 50;
/** What may stand before an image within its value: `--image=` or `NAME=`, and a transport. */
const PREFIX = /^(?:[\w.-]+=)?(?:docker(?:-image)?:\/\/)?/;
/** Code that fetches nothing: a type, an error, or an image that a `docker_image` resource has listed. */
const IDLE_EXPRESSION = /^(?:null|string|error|optional|docker_image\.)/;
/** CloudFormation's functions, as a tag or as a key. The string of a `Sub` is read as text. */
const FUNCTION = /^(?:!|Fn::)?(?:Ref|Join|GetAtt|If|FindInMap|ImportValue|Select)$/;

const isUpperCaseKey = ({ node }: Entry): boolean => /^[A-Z_]+$/.test(node.key);

/** Whether a value under a key such as `sidecarImage` is an image that is fetched. */
function isMentionedImage(entry: Entry, text: string, shape: Shape, label: string): boolean {
  if (shape !== 'likely') return shape === 'full';
  // `imageRepository` without a tag is a prefix.
  if (!hasVariable(text)) return text.includes(':') || !/repo|^images$/.test(label);
  // `IMAGE: $REGISTRY/app:$TAG` is what a pipeline builds.
  return !isUpperCaseKey(entry) && (hasKnownName(text) || (label === 'image_uri' && entry.key === label));
}

/** A flag such as `--image=` takes the place of the key. */
function applyPrefix({ label, role }: Meaning, prefix: string): Meaning {
  if (/image/i.test(prefix)) return { label, role: 'mention' };
  return { label, role: prefix.includes('=') ? 'other' : role };
}

/** Searches the entries of one document, in their order. */
class DocumentSearch {
  /** The values that have a YAML anchor, by its name. */
  private readonly anchors = new Map<string, OutlineValue>();

  constructor(private readonly file: SearchedFile) {}

  search(entry: Entry): Candidate[] {
    this.recordAnchor(entry);
    const { file } = this;
    const { key, separator } = entry.node;
    // In a shell script, only the YAML that it writes and the flags that it passes name what is fetched.
    if (file.isShellScript && separator !== ':' && !key.startsWith('--')) return [];
    const found = this.readFunction(entry) ?? this.readValues(entry);
    return found.filter(({ text }) => !isNoReference(entry, text, findMeaning(entry, file).label, file));
  }

  private recordAnchor({ node }: Entry): void {
    const [anchor, value] = node.values;
    if (value && !anchor?.isQuoted && anchor?.value.startsWith('&')) this.anchors.set(anchor.value.slice(1), value);
  }

  /** The value that a YAML alias stands for. Any other value is returned as it is. */
  private resolveAlias(value: OutlineValue): OutlineValue | undefined {
    return !value.isQuoted && value.value.startsWith('*') ? this.anchors.get(value.value.slice(1)) : value;
  }

  private readonly readPart = (entry: Entry | undefined): string | undefined => {
    const written = entry?.firstValue;
    const { value, isQuoted } = (written && this.resolveAlias(written)) ?? {};
    if (!value || /^(?:null|~)$/.test(value)) return undefined;
    return !isQuoted && this.file.isCode && entry?.node.separator === '=' ? `\${${value}}` : value;
  };

  /** In code, a bare word is text only if no variable is written so, or if it is in a block of YAML. */
  private isText({ node }: Entry, { value, isQuoted }: OutlineValue): boolean {
    const { isCode, isTerraform } = this.file;
    return !isCode || isQuoted || /[:/]/.test(value) || (isTerraform && node.separator === ':');
  }

  private readValues(entry: Entry): Candidate[] {
    const { values } = entry;
    // Outside code, several words are a sentence or a command.
    if (values.length === 0 || values.length > (this.file.isCode ? MAX_WORDS : 1)) return [];
    const meaning = findMeaning(entry, this.file);
    const texts = values.filter((value) => this.isText(entry, value));
    const found = texts.flatMap((value) => this.readText(entry, value, meaning, values.length > 1) ?? []);
    return found.length === 0 && texts.length < values.length ? this.readExpression(entry, meaning) : found;
  }

  private readText(entry: Entry, written: OutlineValue, outer: Meaning, isOperand: boolean): Candidate | undefined {
    const value = this.resolveAlias(written);
    if (!value) return undefined;
    const [prefix = ''] = PREFIX.exec(value.value) ?? [];
    const name = unescapeText(value.value.slice(prefix.length));
    const meaning = applyPrefix(outer, prefix);
    const hasParts = meaning.role !== 'other';
    // Most values end here: without a telling key, an image needs a tag or a digest.
    if (!hasParts && !name.includes(':')) return undefined;
    if (hasParts && isOtherPart(entry, name, this.readPart)) return undefined;
    // A bare name within an expression is mostly a key, as in `lookup(var.images, "web")`.
    if (isOperand && !/[:@$]/.test(name) && findShape(name) !== 'likely') return undefined;
    const { text, parts } = hasParts ? joinParts(entry, name, this.readPart) : { text: name, parts: [] };
    if (!this.isImage(entry, text, meaning)) return undefined;
    const span = { start: value.start + prefix.length, end: value.end };
    const isRegistryUnknown = hasGlobalRegistry(entry, name, this.readPart);
    return { entry, text, span, parts: [span, ...parts], isRegistryUnknown };
  }

  /** The less a text looks like an image, the more its keys must say so. */
  private isImage(entry: Entry, text: string, { label, role }: Meaning): boolean {
    const { file } = this;
    const shape = findShape(text);
    if (shape === undefined) return false;
    // A list without a telling key is mostly the arguments of a command, such as `docker push`.
    if (role === 'other') return shape === 'full' && entry.key !== '' && !hasVariable(text);
    if (shape === 'full') return true;
    if (isMachineImage(entry, file)) return false;
    if (isRepositoryKey(entry) && /(?:^|_)image$/.test(label) && shape !== 'variable') return true;
    // A script's `IMAGE=$1` only passes a name on.
    if (isUpperCaseKey(entry) && !/^[^$]*[:@]/.test(text)) return false;
    if (role === 'mention') return !file.isContent && isMentionedImage(entry, text, shape, label);
    if (shape === 'unlikely') return label !== 'image' || isSurelyContainerImage(entry);
    if (shape === 'likely' && !file.isContent) return true;
    // Neither Ansible's `source: pull` nor an argument of CloudFormation's `Join` is a name.
    if (entry.key === 'source' || (entry.isItem && label === 'image')) return false;
    return label !== 'image' || isContainerImage(entry, file, text);
  }

  /** Code is an image only as the `image` of a container, where whatever it computes is fetched. */
  private readExpression(entry: Entry, { label, role }: Meaning): Candidate[] {
    if (role !== 'image' || (entry.key !== 'image' && label !== 'docker_image')) return [];
    const { text } = this.file;
    const [first] = entry.node.values;
    const start = first ? first.start - Number(first.isQuoted) : entry.span.start;
    const end = entry.span.end + (/^["']?\)*/.exec(text.slice(entry.span.end, entry.span.end + 9))?.[0].length ?? 0);
    const isFetched = label !== 'image' || isContainerImage(entry, this.file);
    return isFetched && !IDLE_EXPRESSION.test(text.slice(start, end)) ? this.toExpression(entry, { start, end }) : [];
  }

  /** CloudFormation's `Image: !Ref Url`, and `"Image": { "Ref": "Url" }`. Undefined for any other entry. */
  private readFunction(entry: Entry): Candidate[] | undefined {
    const { key, values } = entry.node;
    const isTag = key === 'Image' && entry.firstWord.startsWith('!') && FUNCTION.test(entry.firstWord);
    const isKey = entry.parent?.node.key === 'Image' && FUNCTION.test(key);
    if (!isTag && !isKey) return undefined;
    const start = isTag ? (values[0]?.start ?? 0) : entry.span.start;
    const text = [...(isKey ? [key] : []), ...values.map(({ value }) => value)].join(' ');
    // CodeBuild has the image in its `Environment`.
    const image = isTag ? entry : entry.parent;
    const isFetched = image?.parent?.key === 'environment' || isContainerImage(entry, this.file);
    return isFetched ? this.toExpression(entry, { start, end: entry.span.end }, text) : [];
  }

  private toExpression(entry: Entry, span: Span, text = this.file.text.slice(span.start, span.end)): Candidate[] {
    return isMachineImage(entry, this.file) ? [] : [{ entry, text, span, parts: [entry.span], isExpression: true }];
  }
}

export function listCandidates(root: OutlineNode, file: SearchedFile): Candidate[] {
  const document = new DocumentSearch(file);
  return listEntries(root).flatMap((entry) => document.search(entry));
}
