// Finds the instructions that depend on the text of a build argument, and so would give another result with a digest.
import type { Instruction } from '../../syntax/dockerfile';
import { remember, unique } from '../../util/collections';

/** For each variable, the arguments whose value it holds. */
type Variables = Map<string, readonly string[]>;

/** The ways in which a shell or a script names a variable. The last group is what follows the name in `${…}`. */
const MENTION = /\$(?:env:)?(\w+)|\$\{([#!]?)(\w+)([^${}]*\}?)/gi;
const INDIRECT_MENTION = /%(\w+)%|(?:printenv\s+|env\.|(?:environ|getenv|env)(?:\.\w+)?[[(]["']?)(\w+)/gi;
/** `${A}`, `${A:-default}`, `${A:+other}` and `${A:?message}` take the value whole. */
const WHOLE_VALUE = /^(\}|:?[-+?=])/;
/** Text that would continue the tag. A full stop or a colon that ends a phrase does not. */
const SUFFIX = /^[.:]?[\w$@/-]/;
const RUNS_COMMAND = new Set(['RUN', 'CMD', 'ENTRYPOINT', 'HEALTHCHECK']);
const SETS_TEXT = new Set(['ARG', 'ENV', 'LABEL']);

interface Mention {
  readonly name: string;
  /** False if the value is cut, measured or extended. */
  readonly isWhole: boolean;
}

function listMentions(text: string): Mention[] {
  return [...text.matchAll(MENTION)].map(({ 0: all, 1: bare, 2: prefix, 3: braced = '', 4: rest = '}', index }) => ({
    name: bare ?? braced,
    isWhole: !prefix && WHOLE_VALUE.test(rest) && !SUFFIX.test(text.slice(index + all.length, index + all.length + 2)),
  }));
}

/** Whether a command only prints: to the log, or to a file that the Dockerfile does not name again. */
function onlyPrints(command: string, isNamedAgain: (path: string) => boolean): boolean {
  const path = />\s*([^\s&>]+)/.exec(command)?.[1];
  return /^\s*(echo|printf)\s[^|`()]*$/.test(command) && !(path && !path.startsWith('/dev/') && isNamedAgain(path));
}

const toText = (instruction: Instruction): string =>
  [
    instruction
      .args()
      .map(({ value }) => value)
      .join(' '),
    ...instruction.heredocLines,
  ]
    .join('\n')
    .replace(/\\\n/g, '');

/** The variables whose text an instruction depends on. What a command does with a value is known only for `echo`. */
function listDependencies(instruction: Instruction, isNamedAgain: (path: string) => boolean): string[] {
  const text = toText(instruction);
  const listNames = (part: string, mayBeWhole: boolean): string[] =>
    listMentions(part).flatMap(({ name, isWhole }) => (mayBeWhole && isWhole ? [] : [name]));
  if (!RUNS_COMMAND.has(instruction.keyword)) return listNames(text, SETS_TEXT.has(instruction.keyword));
  return [
    ...text.split(/&&|\|\||[;\n]/).flatMap((command) => listNames(command, onlyPrints(command, isNamedAgain))),
    ...[...text.matchAll(INDIRECT_MENTION)].map(([, a, b]) => a ?? b ?? ''),
  ];
}

/** Records the variables that an `ARG` or an `ENV` sets. */
function assign(instruction: Instruction, variables: Variables, global: Variables): void {
  const words = instruction.args().map(({ value }) => value);
  const isArgument = instruction.keyword === 'ARG';
  const isLegacyForm = !isArgument && !words[0]?.includes('=');
  for (const word of isLegacyForm ? [words.join(' ').replace(' ', '=')] : words) {
    const [name = ''] = word.split('=', 1);
    const held = listMentions(word).flatMap((mention) => variables.get(mention.name) ?? []);
    const own = isArgument ? [name, ...(word.includes('=') ? [] : (global.get(name) ?? []))] : [];
    variables.set(name, unique([...own, ...held]));
  }
}

/** For each argument, the first instruction that depends on its text, directly or through another `ARG` or `ENV`. */
export function findDependentUses(instructions: readonly Instruction[]): Map<string, Instruction> {
  const uses = new Map<string, Instruction>();
  const global: Variables = new Map();
  const stages = new Map<string, Variables>();
  const allText = instructions.map(toText).join('\n');
  const isNamedAgain = (path: string): boolean => allText.indexOf(path) !== allText.lastIndexOf(path);
  let variables = global;
  for (const instruction of instructions) {
    if (instruction.keyword === 'FROM') {
      const [base = '', , stage] = instruction.args().map(({ value }) => value.toLowerCase());
      // A stage inherits the variables of the one that it builds on, and a variable may name any earlier stage.
      const parents = base.includes('$') ? [...stages.values()] : [stages.get(base) ?? []];
      variables = new Map(parents.flatMap((parent) => [...parent]));
      if (stage !== undefined) stages.set(stage, variables);
      continue;
    }
    if (variables.size > 0) {
      const held = listDependencies(instruction, isNamedAgain).flatMap((name) => variables.get(name) ?? []);
      for (const argument of held) remember(uses, argument, () => instruction);
    }
    if (instruction.keyword === 'ARG' || instruction.keyword === 'ENV') assign(instruction, variables, global);
  }
  return uses;
}
