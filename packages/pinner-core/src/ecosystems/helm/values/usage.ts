// What one chart's templates do with one image of its values.
import type { YamlNode } from '../../../syntax/yaml';
import { dig, once } from '../../../util/collections';
import { ANY, type Path, truthBy } from '../templates/terms';
import { guardsOf, type Part, type Word } from '../templates/words';
import type { Consumer } from './charts';
import { carrierOf, type Merged, type Shape } from './shape';

/** Values to suppose for keys of the image's map. */
export type Supposing = Readonly<Record<string, string>>;

export interface Spelling {
  /** Undefined if a part of it is computed. */
  readonly text?: string;
  readonly usesAppVersion: boolean;
}

const isPath = (part: Part): part is Path => typeof part === 'object';

const isAppVersion = (path: Path): boolean => path.join('.') === 'Chart.AppVersion';

const leadsTo = (start: Path, path: Path): boolean =>
  start.length <= path.length && start.every((key, at) => key === ANY || key === path[at]);

const isAt = (part: Part, path: Path): boolean => isPath(part) && part.length === path.length && leadsTo(part, path);

function isSet(node: YamlNode | undefined): boolean {
  const scalar = node?.scalar;
  if (!scalar) return node !== undefined && node.entries.length + node.items.length > 0;
  return scalar.value !== '' && !(scalar.style === 'plain' && /^(false|no|off|0)$/i.test(scalar.value));
}

export class Usage {
  private readonly map: Path;
  /** The words in which the image's name is written. One with another map's tag is another image. */
  private readonly naming = once(() =>
    this.wordsWith(this.shape.repository).filter(
      ({ parts }) => !parts.some((part) => isPath(part) && part.at(-1) === 'tag' && !isAt(part, this.at('tag'))),
    ),
  );

  constructor(
    private readonly consumer: Consumer,
    private readonly shape: Shape,
    private readonly merged: Merged,
  ) {
    this.map = ['Values', ...consumer.path];
  }

  /** Whether the image goes on to something that cannot be read here: a library chart, or an operator. */
  get leavesSight(): boolean {
    const templates = this.consumer.templates();
    const carrier = this.at(carrierOf(this.shape));
    const isHandedOn = (path: Path): boolean =>
      leadsTo(path, carrier) && (path.length > 1 || this.consumer.hasRemoteLibraries);
    if (!templates.isComplete || templates.escaped.some(isHandedOn)) return true;
    const outerMaps = this.map.map((_, at) => this.map.slice(0, at + 1)).slice(1);
    return this.naming().length === 0 && outerMaps.some((path) => templates.takesWhole(path));
  }

  /** The images that the chart renders. Where a feature that is off has the image, those that it would render. */
  spellings(supposing: Supposing): Spelling[] {
    const truthOf = truthBy((path) =>
      path[0] === 'Values' || isAppVersion(path) ? this.isSet(path, supposing) : undefined,
    );
    const distance = (word: Word): number =>
      guardsOf(word).filter(({ condition, holds }) => truthOf(condition) === !holds).length;
    const words = this.naming().map((word) => ({ word, distance: distance(word) }));
    const nearest = words.reduce((least, each) => Math.min(least, each.distance), Infinity);
    return words.filter((each) => each.distance === nearest).map(({ word }) => this.spell(word, supposing));
  }

  /** Why a digest cannot be appended to the tag, if it cannot. */
  obstacle(supposing: Supposing): string | undefined {
    const { repository } = this.shape;
    const carrier = this.at(carrierOf(this.shape));
    if (this.consumer.templates().computed.some((path) => isAt(path, carrier))) {
      return 'a template compares the tag, or computes with it';
    }
    const images = new Set(this.spellings(supposing).map(({ text }) => text));
    for (const word of this.possible(this.wordsWith(carrierOf(this.shape)), supposing)) {
      const { parts } = word;
      if (!isAt(parts.at(-1), carrier)) return 'a template writes more after the tag';
      if (this.has(word, repository) || images.has(this.spell(word, supposing).text)) continue;
      if (!parts.some((part) => typeof part === 'string' && part.includes(':'))) {
        return 'a template uses the tag on its own, as in a label';
      }
      // A name that is to come from an empty value is never written.
      if (parts.every((part) => !isPath(part) || this.valueAt(part, supposing) !== '')) {
        return 'a template uses the tag for another image too';
      }
    }
    return undefined;
  }

  /** Whether some template would still write the image by its tag alone, with the digest under `key` set. */
  ignores(key: string, supposing: Supposing): boolean {
    const words = this.possible(this.naming(), supposing);
    return words.some((word) => this.has(word, carrierOf(this.shape)) && !this.has(word, key));
  }

  /** Whether values.schema.json narrows the tag to something less than any string. */
  isNarrowedBy(schema: unknown): boolean {
    const keys = [...this.consumer.path, carrierOf(this.shape)].flatMap((key) => ['properties', key]);
    const type = dig(schema, ...keys, 'type') ?? 'string';
    const rules = ['pattern', 'enum', 'const', 'maxLength'];
    return ![type].flat().includes('string') || rules.some((rule) => dig(schema, ...keys, rule) !== undefined);
  }

  private at(key: string): Path {
    return [...this.map, key];
  }

  private has({ parts }: Word, key: string): boolean {
    const path = this.at(key);
    return parts.some((part) => isAt(part, path));
  }

  private wordsWith(key: string): Word[] {
    return this.consumer
      .templates()
      .wordsWith(key)
      .filter((word) => this.has(word, key));
  }

  /** The words that some choice of the other values leads to: users install charts with values of their own. */
  private possible(words: readonly Word[], supposing: Supposing): Word[] {
    const truthOf = truthBy((path) => {
      const supposed = this.supposed(path, supposing);
      return supposed === undefined ? undefined : supposed !== '';
    });
    return words.filter((word) => guardsOf(word).every(({ condition, holds }) => truthOf(condition) !== !holds));
  }

  private spell({ parts }: Word, supposing: Supposing): Spelling {
    const texts = parts.map((part) => (isPath(part) ? this.valueAt(part, supposing) : part));
    return {
      text: texts.includes(undefined) ? undefined : texts.join(''),
      usesAppVersion: parts.some((part) => isPath(part) && isAppVersion(part)),
    };
  }

  private ownKey(path: Path): string | undefined {
    return isAt(path.slice(0, -1), this.map) ? path.at(-1) : undefined;
  }

  private supposed(path: Path, supposing: Supposing): string | undefined {
    const key = this.ownKey(path);
    return key !== undefined && Object.hasOwn(supposing, key) ? supposing[key] : undefined;
  }

  private valueAt(path: Path, supposing: Supposing): string | undefined {
    if (isAppVersion(path)) return this.consumer.appVersion;
    if (path[0] !== 'Values') return undefined;
    const key = this.ownKey(path);
    if (key !== undefined) return this.supposed(path, supposing) ?? this.merged(key) ?? '';
    const nodes = this.nodesAt(path);
    return nodes ? (nodes[0]?.scalar?.value ?? '') : undefined;
  }

  private isSet(path: Path, supposing: Supposing): boolean | undefined {
    if (isAppVersion(path)) return this.consumer.appVersion !== '';
    const supposed = this.supposed(path, supposing);
    if (supposed !== undefined) return supposed !== '';
    const nodes = this.nodesAt(path);
    // Maps are merged, and anything else is replaced.
    return nodes && (nodes[0]?.isMap ? nodes.some(isSet) : isSet(nodes[0]));
  }

  /** A `range` that leads to the image's map stands at that map's item. Undefined for a path through any other. */
  private nodesAt(path: Path): YamlNode[] | undefined {
    const bound = path.map((key, at) => (leadsTo(path.slice(0, at + 1), this.map) ? (this.map[at] ?? key) : key));
    return bound.includes(ANY) ? undefined : this.consumer.layers.flatMap((layer) => layer(bound.slice(1)) ?? []);
  }
}
