// Makes the `yaml` library read what Go's parser reads. Kubernetes, Helm and Compose use that parser, which accepts
// more than the YAML specification does. Nothing here moves a character, so every range still fits the file.
import { CST, Lexer, type YAMLError } from 'yaml';

type Lexing<Result> = Generator<string, Result>;

/** The private parts of the library's lexer. It has no options, so they are patched. */
interface LexerInternals {
  indentNext: number;
  flowLevel: number;
  charAt(offset: number): string | undefined;
  parseFlowCollection(): Lexing<unknown>;
  parseQuotedScalar(): Lexing<unknown>;
  pushTag(): Lexing<number>;
  pushUntil(isEnd: (character?: string) => boolean): Lexing<number>;
}

function createLexer(): Lexer {
  const lexer = new Lexer();
  const internals = lexer as unknown as LexerInternals;
  // The lines of a flow collection or a quoted string may start in any column.
  for (const state of ['parseFlowCollection', 'parseQuotedScalar'] as const) {
    const strict = internals[state].bind(lexer);
    internals[state] = function* () {
      const requiredIndent = internals.indentNext;
      internals.indentNext = 0;
      const next = yield* strict();
      internals.indentNext = requiredIndent;
      return next;
    };
  }
  const [pushUntil, pushTag] = [internals.pushUntil.bind(lexer), internals.pushTag.bind(lexer)];
  // A colon ends an alias, so `*name: value` has an alias for its key.
  internals.pushUntil = (isEnd) =>
    pushUntil(internals.charAt(0) === '*' ? (character) => character === ':' || isEnd(character) : isEnd);
  // Outside a flow collection, a tag may hold commas and brackets.
  internals.pushTag = () => (internals.flowLevel > 0 ? pushTag() : pushUntil((next = ' ') => /\s/.test(next)));
  return lexer;
}

const toSpaces = (text: string): string => ' '.repeat(text.length);

/** Rewrites the lines that Go reads differently, into text of the same length. */
const normalize = (text: string): string =>
  text
    // These end a line.
    .replace(/[\x85\u2028\u2029]/g, '\n')
    // A comment may touch `---`, and a version directive needs no `...` before it.
    .replace(/(?<=^---)#.*|^%YAML .*/gm, toSpaces)
    // A block scalar's header may stand below its key, and in the same column.
    .replace(/([:-] *)(\r?\n)(?= *[|>][-+\d]{0,2} *\r?$)/gm, (_, key: string, end: string) => key + toSpaces(end));

/** The library's lexemes for the text, as Go's parser would cut it. */
export function* lexAsGo(text: string): Generator<string> {
  // Between an indicator and a comma, the library adds an empty scalar. Its parser does not need it.
  const lexemes = [...createLexer().lex(normalize(text))].filter((lexeme, index, all) => {
    const at = lexeme === CST.SCALAR ? index + 1 : index;
    return all[at] !== '' || all[at + 1] !== ',';
  });
  const endsItem = (index: number): boolean => /^[,\]}]$/.test(lexemes[index] ?? '');
  for (let index = 0; index < lexemes.length; index++) {
    const lexeme = lexemes[index] ?? '';
    const isScalar = lexemes[index - 1] === CST.SCALAR;
    // A dash or a colon is an indicator only before a space, so `[-f, -]` and `[a:, b:]` hold strings.
    if (!isScalar && lexeme === '-' && endsItem(index + 1)) yield CST.SCALAR;
    yield isScalar && lexemes[index + 1] === ':' && endsItem(index + 2) ? lexeme + lexemes[++index] : lexeme;
  }
}

const ACCEPTED = [
  'Comments must be separated',
  "Invalid escape sequence \\'",
  'Block scalars with more-indented leading empty lines',
];

/** Whether an error of the library is none to Go's parser. */
export const isAcceptedByGo = ({ message }: YAMLError): boolean => ACCEPTED.some((start) => message.startsWith(start));
