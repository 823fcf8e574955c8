// The images that a Dockerfile pulls.
import { isFloating, type Pin, type Reference, skip } from '../../model/reference';
import type { Edit, Located, SourceFile } from '../../model/text';
import type { Dockerfile, Instruction, Word } from '../../syntax/dockerfile';
import { insert, replace } from '../../syntax/edits';
import { lineEnd } from '../../syntax/lines';
import { remember } from '../../util/collections';
import { type ImageFields, imageReference } from '../shared/image-reference';
import { ownedByTool } from '../shared/owned-by-tool';
import { type Argument, Arguments } from './arguments';

export interface DockerfileImageData extends ImageFields {
  readonly kind: 'dockerfile-image';
}

type DockerfileImage = Reference<DockerfileImageData>;

/** Where it can, it only appends, which keeps any quotes and line continuations inside the word. */
export function writeDockerfileImage({ path, span, written }: Reference, { value }: Pin): Edit[] {
  return [value.startsWith(written) ? insert(path, span.end, value.slice(written.length)) : replace(path, span, value)];
}

function imageAt(file: SourceFile, word: Located, ignoreCommentOffsets: readonly number[] = []): DockerfileImage {
  const site = { path: file.path, span: { start: word.start, end: word.end }, ignoreCommentOffsets };
  const reference = imageReference(word.value, site, { kind: 'dockerfile-image' } as const);
  const owner = ownedByTool(file, word);
  return owner === undefined ? reference : skip(reference, 'allowed', owner);
}

/** What `COPY --from=` and `RUN --mount=…,from=` name. */
function sourcesOf({ keyword, flags }: Instruction): Word[] {
  return flags.flatMap((flag) => {
    if (keyword === 'COPY' && flag.value.startsWith('--from=')) return [flag.slice('--from='.length)];
    const option = keyword === 'RUN' && /^--mount=(?:[^,]*,)*?"?from=([^,"]+)/di.exec(flag.value);
    const span = option ? option.indices?.[1] : undefined;
    return span ? [flag.slice(...span)] : [];
  });
}

/** The words of a `FROM` before and after its `AS`, without a trailing comment. */
function partsOf(from: Instruction): { words: Word[]; stage?: string } {
  const comment = from.args().findIndex(({ value }) => value.startsWith('#'));
  const words = from.args().slice(0, comment < 0 ? undefined : comment);
  const isNamed = words.at(-2)?.value.toUpperCase() === 'AS';
  return isNamed ? { words: words.slice(0, -2), stage: words.at(-1)?.value.toLowerCase() } : { words };
}

/** The image of a `FROM`. A template's `{{ base }}` has spaces in it, and so spans several words. */
function baseOf({ text }: SourceFile, words: readonly Word[]): Located | undefined {
  const [first, second] = words;
  if (!first || !second) return first;
  // Python, in a file that is only named like a Dockerfile.
  if (second.value === 'import') return undefined;
  const end = Math.min(words.at(-1)?.end ?? 0, lineEnd(text, first.start));
  return /[{<(]/.test(first.value) ? { value: text.slice(first.start, end), start: first.start, end } : first;
}

/** Also `build-${TARGETARCH}`, which picks one of the stages `build-amd64` and `build-arm64`. */
function namesStage(name: string, stages: ReadonlySet<string>): boolean {
  const [, before, after] = /^([\w.-]*)\$(?:\{\w+\}|\w+)([.-][\w.-]*|)$/.exec(name) ?? [];
  if (before === undefined || after === undefined) return name === 'scratch' || stages.has(name);
  const fits = (stage: string): boolean =>
    stage.length > before.length + after.length && stage.startsWith(before) && stage.endsWith(after);
  return before + after !== '' && [...stages].some(fits);
}

export interface DockerfileImages {
  readonly references: readonly DockerfileImage[];
  /** The names of the arguments whose default is a whole image. */
  readonly imageArguments: readonly string[];
}

export function dockerfileImages(file: SourceFile, { syntax, instructions }: Dockerfile): DockerfileImages {
  const references = syntax ? [imageAt(file, syntax)] : [];
  const froms = instructions.filter(({ keyword }) => keyword === 'FROM');
  const allStages = new Set(froms.flatMap((from) => partsOf(from).stage ?? []));
  const earlierStages = new Set<string>();
  const global = new Arguments();
  let scope = global;
  /** The arguments that hold a whole image, with the lines that use them, and those that hold a part of something. */
  const [wholes, parts] = [new Map<Argument, number[]>(), new Set<Argument>()];

  const use = (word: Located, { offset }: Instruction, args: Arguments, stages: ReadonlySet<string>): void => {
    for (const part of args.parts(word.value)) parts.add(part);
    if (word.value === '' || namesStage(args.expand(word.value).toLowerCase(), stages)) return;
    const argument = args.whole(word.value);
    if (argument) remember(wholes, argument, () => [argument.instruction.offset]).push(offset);
    else references.push(imageAt(file, word, [offset]));
  };

  for (const instruction of instructions) {
    if (instruction.keyword === 'FROM') {
      const { words, stage } = partsOf(instruction);
      const base = baseOf(file, words);
      if (base) use(base, instruction, global, earlierStages);
      if (stage) earlierStages.add(stage);
      scope = new Arguments(global);
    } else if (instruction.keyword === 'ARG') {
      for (const { word } of scope.declare(instruction)) for (const part of scope.parts(word.value)) parts.add(part);
    }
    for (const source of sourcesOf(instruction)) {
      // A trigger's bare name is a stage of the Dockerfile that builds on this one.
      const isStage = /^\d+$/.test(source.value) || (instruction.isTrigger && /^[\w.-]+$/.test(source.value));
      if (!isStage) use(source, instruction, scope, allStages);
    }
  }

  for (const [argument, ignoreCommentOffsets] of wholes) {
    const reference = imageAt(file, argument.word, ignoreCommentOffsets);
    const isShared = parts.has(argument) && isFloating(reference);
    const reason = `${argument.name} is also a part of another value, which a digest would break; give the image its own ARG`;
    references.push(isShared ? skip(reference, 'unpinnable', reason) : reference);
  }
  return { references, imageArguments: [...wholes.keys()].map(({ name }) => name) };
}
