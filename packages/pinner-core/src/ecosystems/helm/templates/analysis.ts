// What the templates of one chart do with its values.
import { PinnerError } from '../../../model/error';
import type { Files } from '../../../model/files';
import type { SourceFile } from '../../../model/text';
import { once, remember } from '../../../util/collections';
import { joinPath, nameOf } from '../../../util/paths';
import { Evaluator } from './evaluate';
import { type Body, parseTemplate, type Template, Unreadable } from './syntax';
import { ANY, type Path, type Term } from './terms';
import { type Word, wordsOf } from './words';

export interface Analysis {
  /** False if some template could not be followed, so that nothing can be said. */
  readonly isComplete: boolean;
  /** The words with an input whose path ends in a key. */
  wordsWith(key: string): readonly Word[];
  readonly computed: readonly Path[];
  readonly escaped: readonly Path[];
  /** Whether some template takes a map of values whole, as `toYaml .Values.operator` does. */
  takesWhole(path: Path): boolean;
}

/** Text that reads no such field, nor includes a template that does, has no bearing on an image. */
const IMAGE_FIELD = /\.(?:\w*(?:[iI]mages?|Tag)|tag|repository|repo)\b|"(?:image|tag)"[ )]/;
const DEFINE = /\{\{-?\s*(?:define|block)\s+["`]([^"`\n]+)/g;
const INCLUDE = /\b(?:include|template)\s+["`]([^"`\n]+)/g;

/** A file, or the part of one from a `define` up to the next. */
interface Section {
  readonly name?: string;
  readonly file: SourceFile;
  readonly readsImage: boolean;
  readonly includes: readonly string[];
}

function sectionsOf(file: SourceFile): Section[] {
  const section = (text: string, name?: string): Section => ({
    name,
    file,
    readsImage: IMAGE_FIELD.test(text),
    includes: [...text.matchAll(INCLUDE)].map(([, included = '']) => included),
  });
  const defines = file.text.includes('define') || file.text.includes('block') ? [...file.text.matchAll(DEFINE)] : [];
  return [
    // Helm renders no file whose name starts with an underscore.
    ...(nameOf(file.path).startsWith('_') ? [] : [section(file.text)]),
    ...defines.map(({ index, 1: name }, at) => section(file.text.slice(index, defines[at + 1]?.index), name)),
  ];
}

/** The files to render: those that read an image's fields, or lead to a template that does or may. */
function filesThatMatter(
  sections: readonly Section[],
  defined: ReadonlyMap<string | undefined, Section>,
): SourceFile[] {
  const verdicts = new Map<Section, boolean>();
  function matters(section: Section | undefined): boolean {
    if (!section) return true;
    if (!verdicts.has(section)) {
      verdicts.set(section, section.readsImage);
      if (section.includes.some((name) => matters(defined.get(name)))) verdicts.set(section, true);
    }
    return verdicts.get(section) === true;
  }
  return sections.filter((section) => section.name === undefined && matters(section)).map(({ file }) => file);
}

const pathsOf = (terms: ReadonlySet<Term>): Path[] =>
  [...terms].flatMap((term) => (term.kind === 'input' ? [term.path] : []));

const templateOf = ({ text }: SourceFile): Template => parseTemplate(text);

function follow(files: Files, folder: string, libraries: readonly string[]): Analysis {
  const sectionsIn = (chart: string): Section[] =>
    files.below(joinPath(chart, 'templates')).flatMap((path) => files.parse(path, sectionsOf) ?? []);
  const own = sectionsIn(folder);
  const named = [...libraries.flatMap(sectionsIn), ...own].filter(({ name }) => name !== undefined);
  const defined = new Map(named.map((section) => [section.name, section]));
  const bodies = new Map<string, Body | undefined>();
  const bodyOf = (name: string): Body | undefined =>
    remember(bodies, name, () => {
      const file = defined.get(name)?.file;
      return file && files.parse(file.path, templateOf)?.defines.get(name);
    });
  const evaluator = new Evaluator(bodyOf);
  const words = filesThatMatter(own, defined).flatMap(({ path }) => {
    const output = evaluator.render(files.parse(path, templateOf)?.body ?? []);
    // The notes are printed, not applied: only what they compute can fail a release.
    return nameOf(path) === 'NOTES.txt' ? [] : wordsOf(output);
  });
  // A helper that no template names may still be included: by a parent chart, or by a value that goes through `tpl`.
  const included = new Set([...own, ...named].flatMap(({ includes }) => includes));
  for (const { name, readsImage } of own) {
    const body = name !== undefined && readsImage && !included.has(name) ? bodyOf(name) : undefined;
    if (body) words.push(...wordsOf(evaluator.render(body)));
  }
  const byKey = new Map<string | undefined, Word[]>();
  for (const word of words) {
    for (const part of word.parts) if (typeof part === 'object') remember(byKey, part.at(-1), () => []).push(word);
  }
  const texts = once(() => [...new Set(own.map(({ file }) => file.text))]);
  return {
    isComplete: true,
    wordsWith: (key) => [...(byKey.get(key) ?? []), ...(byKey.get(ANY) ?? [])],
    computed: pathsOf(evaluator.computed),
    escaped: pathsOf(evaluator.escaped),
    takesWhole: (path) =>
      texts().some((text) => text.split(`.${path.join('.')}`).some((rest, at) => at > 0 && !/^[\w.]/.test(rest))),
  };
}

/** `libraries` are the folders of the charts whose named templates this one can include. */
export function analyse(files: Files, folder: string, libraries: readonly string[]): Analysis {
  try {
    return follow(files, folder, libraries);
  } catch (error) {
    // A RangeError is a chain of includes or variables that is deeper than the stack.
    if (![Unreadable, PinnerError, RangeError].some((kind) => error instanceof kind)) throw error;
    return { isComplete: false, wordsWith: () => [], computed: [], escaped: [], takesWhole: () => false };
  }
}
