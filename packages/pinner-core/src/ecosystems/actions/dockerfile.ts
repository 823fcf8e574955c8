// The images that the runner pulls when it builds a Docker action. That build gets no arguments, so each has its default.
import { parseDockerfile } from '../../syntax/dockerfile';

/** `$NAME`, `${NAME}` or `${NAME:-fallback}`. */
const VARIABLE = /\$(\w+)|\$\{(\w+)(?::-([^${}]*))?\}/g;

/** An image whose variable has no value stays as it is written. */
export function listPulledImages(text: string): string[] {
  const { syntax, instructions } = parseDockerfile(text);
  const [images, stages, defaults] = [syntax ? [syntax.value] : [], new Set(['scratch']), new Map<string, string>()];
  const expand = (word: string): string =>
    word.replace(
      VARIABLE,
      (whole, bare?: string, braced?: string, fallback?: string) =>
        defaults.get(bare ?? braced ?? '') || (fallback ?? whole),
    );
  let isInStage = false;
  for (const instruction of instructions.filter(({ isTrigger }) => !isTrigger)) {
    const { keyword, flags } = instruction;
    const words = instruction.args().map(({ value }) => value);
    // Only the arguments before the first FROM reach a FROM.
    for (const word of keyword === 'ARG' && !isInStage ? words : []) {
      const [, name, value = ''] = /^(\w+)=["']?(.*?)["']?$/.exec(word) ?? [];
      if (name !== undefined) defaults.set(name, expand(value));
    }
    const copied = flags.flatMap(({ value }) => /^--(?:mount=.*\b)?from=([^,]+)/.exec(value)?.[1] ?? []);
    const named = (keyword === 'FROM' ? words.slice(0, 1) : copied).map(expand);
    images.push(...named.filter((each) => !stages.has(each.toLowerCase()) && !/^\d+$/.test(each)));
    if (keyword === 'FROM' && words[2] !== undefined) stages.add(words[2].toLowerCase());
    isInStage ||= keyword === 'FROM';
  }
  return images;
}
