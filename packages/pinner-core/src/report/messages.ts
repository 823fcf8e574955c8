// Warnings and errors, which go to stderr.
import type { Problem } from '../model/error';
import type { Warning } from '../model/report';
import { groupBy } from '../util/collections';
import { ancestry } from '../util/paths';
import { safeLine } from '../util/safe-text';
import { showPlace } from './blocks';
import type { Paint } from './style';
import { showAsked, showSome } from './wording';

const MAX_PLACES = 3;
/** Up to this many warnings of one form are printed in full, since each names something else. */
const MAX_ALIKE = 3;

/** A message's first line, and the lines under it. */
export type Message = readonly [first: string, ...rest: string[]];

/** The message without the words that name a file, a folder, an address or a version. */
function toForm({ message, path = '.' }: Warning): string {
  const own = new Set(ancestry(path));
  const isName = (word: string): boolean => /[/@\d]/.test(word) || own.has(word.replace(/[,:;]$/, ''));
  return message.replace(/\S+/g, (word) => (isName(word) ? '' : word));
}

const describeWarning = (warning: Warning): string => [showPlace(warning), warning.message].filter(Boolean).join(': ');

function fold([first, ...others]: readonly Warning[]): Message[] {
  if (!first) return [];
  if (others.length === 0) return [[describeWarning(first)]];
  const places = showSome(others.map(showPlace).filter(Boolean), MAX_PLACES);
  return [
    [describeWarning(first), `and ${others.length} more like it${places && ` at ${places}`}; --verbose lists all`],
  ];
}

export function foldWarnings(warnings: readonly Warning[], verbose: boolean): Message[] {
  if (verbose) return warnings.map((warning) => [describeWarning(warning)]);
  return [...groupBy(warnings, toForm).values()].flatMap((alike) =>
    alike.length > MAX_ALIKE ? fold(alike) : [...groupBy(alike, ({ message }) => message).values()].flatMap(fold),
  );
}

export function describeProblem(problem: Problem): Message {
  const [first = '', ...rest] = problem.message.split(/\r?\n/);
  const head = [showPlace(problem), showAsked(problem), first].filter(Boolean).join(': ');
  return [head, ...rest, ...(problem.hint ? [`hint: ${problem.hint}`] : [])];
}

export function printMessages(type: 'warning' | 'error', messages: readonly Message[], paint: Paint): string {
  const label = paint(type === 'error' ? 'red' : 'yellow', `${type}:`);
  return messages
    .flatMap(([first, ...rest]) => [`${label} ${safeLine(first)}\n`, ...rest.map((line) => `    ${safeLine(line)}\n`)])
    .join('');
}
