// The functions of Go, Sprig and Helm that pass a value on, or only ask whether it is set. Any other one computes
// with its arguments, and then a digest in a tag may change the outcome.
import { ANY, anyOf, choice, EMPTY, field, joined, not, type Term, text, unknown } from './terms';

/** Undefined if these arguments make the call a computation after all. */
type Model = (args: readonly Term[]) => Term | undefined;

export const literalOf = (term: Term | undefined): string | undefined =>
  term?.kind === 'text' ? term.text : undefined;

const last: Model = (args) => args.at(-1);
const first: Model = (args) => args[0];
const onOwnLine: Model = (args) => joined([text(' '), args.at(-1) ?? EMPTY]);
const quoted: Model = (args) => joined([text('"'), ...args, text('"')]);
const firstSet: Model = (args) => [EMPTY, ...args.toReversed()].reduce((rest, term) => choice(term, term, rest));
const isEmpty: Model = ([term = EMPTY]) => not(term);
const index: Model = ([base = EMPTY, ...keys]) => keys.reduce((term, key) => field(term, keyOf(key)), base);
const table = (entries: [string, Term][]): Term => ({ kind: 'table', entries: new Map(entries) });

/** The parser reads `0` as empty. */
const keyOf = (term: Term): string => (literalOf(term) ?? ANY) || '0';

/** A comparison with `""` only asks whether a value is set. */
function comparedWithEmpty(args: readonly Term[]): Term | undefined {
  const others = args.filter((term) => literalOf(term) !== '');
  return args.length === 2 && others.length === 1 ? others[0] : undefined;
}

function printf([format, ...args]: readonly Term[]): Term | undefined {
  const pieces = literalOf(format)?.split(/(%.)/);
  if (!pieces || pieces.some((piece) => /^%[^svqd]/.test(piece))) return undefined;
  return joined(
    pieces.map((piece, at) => {
      const value = at % 2 === 0 ? text(piece) : (args[at >> 1] ?? EMPTY);
      return piece === '%q' ? (quoted([value]) ?? value) : value;
    }),
  );
}

const MODELS: Readonly<Record<string, Model>> = {
  'toString required trim toYaml toJson deepCopy': last,
  'tpl omit pick': first,
  'indent nindent': onOwnLine,
  'quote squote': quoted,
  'or coalesce': firstSet,
  'not empty': isEmpty,
  'index get': index,
  'merge mustMerge mergeOverwrite mustMergeOverwrite': anyOf,
  'kindIs typeIs kindOf typeOf hasKey': unknown,
  'list tuple': (args) => table(args.map((term, at) => [String(at), term])),
  dict: (args) => table(args.flatMap((key, at) => (at % 2 === 0 ? [[keyOf(key), args[at + 1] ?? EMPTY]] : []))),
  default: (args) => firstSet(args.toReversed()),
  and: (args) => (args.length === 0 ? EMPTY : args.reduceRight((rest, term) => choice(term, rest, term))),
  ternary: ([then = EMPTY, otherwise = EMPTY, condition = EMPTY]) => choice(condition, then, otherwise),
  dig: (args) => firstSet([index([...args.slice(-1), ...args.slice(0, -2)]) ?? EMPTY, args.at(-2) ?? EMPTY]),
  first: ([list = EMPTY]) => field(list, '0'),
  eq: (args) => (comparedWithEmpty(args) ? isEmpty([comparedWithEmpty(args) ?? EMPTY]) : undefined),
  ne: comparedWithEmpty,
  // A digest that is written without its algorithm passes through this unchanged.
  trimPrefix: ([prefix, term]) => (literalOf(prefix) === 'sha256:' ? term : undefined),
  join: ([separator = EMPTY, list]) =>
    list?.kind === 'table'
      ? joined([...list.entries.values()].flatMap((item) => [separator, item]).slice(1))
      : undefined,
  print: joined,
  printf,
  fail: () => EMPTY,
};

export const FUNCTIONS: ReadonlyMap<string, Model> = new Map(
  Object.entries(MODELS).flatMap(([names, model]) => names.split(' ').map((name) => [name, model])),
);
