// What one chart's templates do with one image of its values.
import type { YamlNode } from '../../../syntax/yaml';
import { dig, once, unique } from '../../../util/collections';
import { ANY_KEY, createTruthTest, listInputs, type Path } from '../templates/terms';
import { isPath, isPrefix, listAllInputs, listGuards, matchesPath, type Word } from '../templates/words';
import { type Consumer, findNodes } from './charts';
import { getTagKey, type ImageLayout, listKeys, type ValueLookup } from './layout';

/** Hypothetical values for keys of the image's map. They take precedence over the real ones. */
export type AssumedValues = Readonly<Record<string, string>>;

export interface RenderedImage {
  /** Undefined if a part of it is computed. */
  readonly text?: string;
  readonly usesAppVersion: boolean;
}

const isAppVersion = (path: Path): boolean => path.join('.') === 'Chart.AppVersion';

function isSet(node: YamlNode | undefined): boolean {
  const scalar = node?.scalar;
  if (!scalar) return node !== undefined && node.entries.length + node.items.length > 0;
  return scalar.value !== '' && !(scalar.style === 'plain' && /^(false|no|off|0)$/i.test(scalar.value));
}

/** Stands for a digest in assumed values. */
const DIGEST_MARKER = '@digest';

const withMarker = (assumed: AssumedValues, key: string): AssumedValues => ({
  ...assumed,
  [key]: `${assumed[key] ?? ''}${DIGEST_MARKER}`,
});

/** A field for the digest alone, as an operator's resource has. */
const DIGEST_FIELD = /^(?:image)?(?:sha|digest)\w*:$/i;

export class ImageUsage {
  private readonly mapPath: Path;
  /** The output words that contain the image's repository. A word with another map's tag is a different image. */
  private readonly imageWords = once(() =>
    this.findWords(this.layout.repository).filter(
      ({ parts }) =>
        !parts.some((part) => isPath(part) && part.at(-1) === 'tag' && !matchesPath(part, this.pathTo('tag'))),
    ),
  );

  constructor(
    private readonly consumer: Consumer,
    private readonly layout: ImageLayout,
    private readonly mergedValue: ValueLookup,
  ) {
    this.mapPath = ['Values', ...consumer.path];
  }

  get isRendered(): boolean {
    return this.imageWords().length > 0;
  }

  /** Whether a template that writes the image also has a literal `imagePullPolicy: Never`. */
  get isNeverPulled(): boolean {
    return this.imageWords().some((word) => this.consumer.templates().besideNeverPolicy.has(word));
  }

  /** Whether the image may reach code that pinner cannot analyse, such as a remote library chart or an operator. */
  get isUsedExternally(): boolean {
    const templates = this.consumer.templates();
    const tagPath = this.pathTo(getTagKey(this.layout));
    const passesTag = (path: Path): boolean =>
      isPrefix(path, tagPath) && (path.length > 1 || this.consumer.hasRemoteLibraries);
    if (!templates.isComplete || templates.passedToUnknownTemplates.some(passesTag)) return true;
    const outerMaps = this.mapPath.map((_, at) => this.mapPath.slice(0, at + 1)).slice(1);
    return this.imageWords().length === 0 && outerMaps.some((path) => templates.usesWholeMap(path));
  }

  /**
   * The images that the chart renders: the words with the fewest failed guards. So for an image of a disabled feature,
   * these are the images that the chart would render if the feature were enabled.
   */
  renderImages(assumed: AssumedValues): RenderedImage[] {
    const countFailedGuards = this.createGuardCounter(assumed);
    const words = this.imageWords().map((word) => ({ word, distance: countFailedGuards(word) }));
    const fewest = words.reduce((least, each) => Math.min(least, each.distance), Infinity);
    return words.filter((each) => each.distance === fewest).map(({ word }) => this.renderWord(word, assumed));
  }

  /** Whether some image that the chart renders may have a digest that is under `key`. */
  mayRenderKey(key: string, assumed: AssumedValues): boolean {
    return this.renderImages(withMarker(assumed, key)).some(({ text }) => text?.includes(DIGEST_MARKER) ?? true);
  }

  /** The images, without their digests, that these values render with a digest that is under `key`. */
  listImagesWithKey(key: string, assumed: AssumedValues): string[] {
    const marked = withMarker(assumed, key);
    const countFailedGuards = this.createGuardCounter(marked);
    return this.findWords(key)
      .filter((word) => countFailedGuards(word) === 0)
      .flatMap((word) => this.renderWord(word, marked).text?.split('@')[0] ?? [])
      .filter((text) => /[:/]/.test(text));
  }

  /** Whether the topmost values set anything that the templates read on the way to the image. */
  readsTopmostValues(): boolean {
    const [topmost] = this.consumer.layers;
    return listKeys(this.layout).some((key) =>
      listAllInputs(this.findWords(key)).some((path) => path[0] === 'Values' && topmost?.(this.bind(path).slice(1))),
    );
  }

  /** What the topmost values set of the inputs that make up the image, or that decide which image is written. */
  listTopmostInputs(): YamlNode[] {
    const words = this.imageWords();
    const guards = words.flatMap(listGuards);
    // A condition that holds for every variant of the image only turns a feature on.
    const switches = guards.filter(
      ({ condition, holds }) => holds && guards.some((other) => other.condition === condition && !other.holds),
    );
    const paths = [
      ...words.flatMap(({ parts }) => parts.filter(isPath)),
      ...switches.flatMap(({ condition }) => listInputs(condition)),
    ];
    return unique(paths).flatMap((path) => (path[0] === 'Values' && this.consumer.layers[0]?.(path.slice(1))) || []);
  }

  /** Why the digest key `key` cannot be filled, if it cannot. */
  findDigestObstacle(key: string, before: AssumedValues): string | undefined {
    const { usedInComputations } = this.consumer.templates();
    if (usedInComputations.some((path) => matchesPath(path, this.pathTo(key))))
      return `a template cuts or compares \`${key}\`, or the image with it`;
    const after = { ...before, [key]: DIGEST_MARKER };
    const changed = this.listChangedText(before, after);
    if (changed.some((text) => !DIGEST_FIELD.test(text)))
      return `a template writes something else once \`${key}\` is set`;
    const isInImage = ({ parts }: Word): boolean =>
      parts.filter((part) => !matchesPath(part, this.pathTo(key))).length > 1;
    const isAlone = changed.length === 0 && !this.filterReachable(this.findWords(key), after).every(isInImage);
    return isAlone ? `a template uses \`${key}\` on its own, as in a label` : undefined;
  }

  /** Why a digest cannot be appended to the tag, if it cannot. `assumed` has the tag written out. */
  findTagObstacle(before: AssumedValues, assumed: AssumedValues): string | undefined {
    const { repository } = this.layout;
    const tagPath = this.pathTo(getTagKey(this.layout));
    if (this.consumer.templates().usedInComputations.some((path) => matchesPath(path, tagPath))) {
      return 'a template compares the tag, or computes with it';
    }
    const images = new Set(this.renderImages(assumed).map(({ text }) => text));
    for (const word of this.filterReachable(this.findWords(getTagKey(this.layout)), assumed)) {
      const { parts } = word;
      if (!matchesPath(parts.at(-1), tagPath)) return 'a template writes more after the tag';
      if (this.usesKey(word, repository) || images.has(this.renderWord(word, assumed).text)) continue;
      if (!parts.some((part) => typeof part === 'string' && part.includes(':'))) {
        return 'a template uses the tag on its own, as in a label';
      }
      // Ignore a word that takes a part from an empty value: the chart never renders that image.
      if (parts.every((part) => !isPath(part) || this.valueAt(part, assumed) !== '')) {
        return 'a template uses the tag for another image too';
      }
    }
    const isChanged = this.listChangedText(before, assumed).length > 0;
    return isChanged ? 'a template writes something else once the tag is set' : undefined;
  }

  /** Whether some template would still write the image with only its tag, although the digest key `key` is set. */
  ignoresDigestKey(key: string, assumed: AssumedValues): boolean {
    const words = this.filterReachable(this.imageWords(), assumed);
    return words.some((word) => this.usesKey(word, getTagKey(this.layout)) && !this.usesKey(word, key));
  }

  /** Whether values.schema.json restricts the tag, so that it does not accept every string. */
  isTagRestrictedBy(schema: unknown): boolean {
    const keys = [...this.consumer.path, getTagKey(this.layout)].flatMap((key) => ['properties', key]);
    const type = dig(schema, ...keys, 'type') ?? 'string';
    const rules = ['pattern', 'enum', 'const', 'maxLength'];
    return ![type].flat().includes('string') || rules.some((rule) => dig(schema, ...keys, rule) !== undefined);
  }

  private createGuardCounter(assumed: AssumedValues): (word: Word) => number {
    const isTruthy = createTruthTest((path) =>
      path[0] === 'Values' || isAppVersion(path) ? this.isSet(path, assumed) : undefined,
    );
    return (word) => listGuards(word).filter(({ condition, holds }) => isTruthy(condition) === !holds).length;
  }

  /** The literal words that the templates can write with only one of two sets of values. */
  private listChangedText(before: AssumedValues, after: AssumedValues): string[] {
    const { conditionalText } = this.consumer.templates();
    const [earlier, later] = [before, after].map((assumed) => new Set(this.filterReachable(conditionalText, assumed)));
    const [first = [], second = []] = [
      [earlier, later],
      [later, earlier],
    ].map(([own, other]) => [...(own ?? [])].filter((word) => !other?.has(word)).map(({ parts }) => parts.join('')));
    return [...first.filter((text) => !second.includes(text)), ...second.filter((text) => !first.includes(text))];
  }

  private pathTo(key: string): Path {
    return [...this.mapPath, key];
  }

  private usesKey({ parts }: Word, key: string): boolean {
    const path = this.pathTo(key);
    return parts.some((part) => matchesPath(part, path));
  }

  private findWords(key: string): readonly Word[] {
    return this.consumer.templates().findWords(this.pathTo(key));
  }

  /** Keeps the words that the assumed values do not rule out. Users can set any other value when they install. */
  private filterReachable(words: readonly Word[], assumed: AssumedValues): Word[] {
    const isTruthy = createTruthTest((path) => {
      const value = this.getAssumed(path, assumed);
      return value === undefined ? undefined : value !== '';
    });
    return words.filter((word) => listGuards(word).every(({ condition, holds }) => isTruthy(condition) !== !holds));
  }

  private renderWord({ parts }: Word, assumed: AssumedValues): RenderedImage {
    const texts = parts.map((part) => (isPath(part) ? this.valueAt(part, assumed) : part));
    return {
      text: texts.includes(undefined) ? undefined : texts.join(''),
      usesAppVersion: parts.some((part) => isPath(part) && isAppVersion(part)),
    };
  }

  private toImageMapKey(path: Path): string | undefined {
    return matchesPath(path.slice(0, -1), this.mapPath) ? path.at(-1) : undefined;
  }

  private getAssumed(path: Path, assumed: AssumedValues): string | undefined {
    const key = this.toImageMapKey(path);
    return key !== undefined && Object.hasOwn(assumed, key) ? assumed[key] : undefined;
  }

  private valueAt(path: Path, assumed: AssumedValues): string | undefined {
    if (isAppVersion(path)) return this.consumer.appVersion;
    if (path[0] !== 'Values') return undefined;
    const key = this.toImageMapKey(path);
    if (key !== undefined) return this.getAssumed(path, assumed) ?? this.mergedValue(key) ?? '';
    const nodes = this.nodesAt(path);
    return nodes ? (nodes[0]?.scalar?.value ?? '') : undefined;
  }

  private isSet(path: Path, assumed: AssumedValues): boolean | undefined {
    if (isAppVersion(path)) return this.consumer.appVersion !== '';
    const value = this.getAssumed(path, assumed);
    if (value !== undefined) return value !== '';
    const nodes = this.nodesAt(path);
    // Maps are merged, and anything else is replaced.
    return nodes && (nodes[0]?.isMap ? nodes.some(isSet) : isSet(nodes[0]));
  }

  /** Replaces each wildcard on the way to the image's map with that map's own key or index. */
  private bind(path: Path): Path {
    if (!path.includes(ANY_KEY)) return path;
    return path.map((key, at) => (isPrefix(path.slice(0, at + 1), this.mapPath) ? (this.mapPath[at] ?? key) : key));
  }

  /** The nodes at `path` in each layer. Undefined if the path has a wildcard that is not on the way to the image. */
  private nodesAt(path: Path): YamlNode[] | undefined {
    const bound = this.bind(path);
    return bound.includes(ANY_KEY) ? undefined : findNodes(this.consumer.layers, bound.slice(1));
  }
}
