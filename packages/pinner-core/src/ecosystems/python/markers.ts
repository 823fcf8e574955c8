// Environment markers, as conditions that can be combined and tested without knowing the environment.
import { normalizePypiName } from '../../model/coordinates';
import { groupBy, remember } from '../../util/collections';
import { contains, isConstraint, PEP440 } from '../../versioning/pep440';

interface Test {
  readonly variable: string;
  /** The value or constraint that it names. */
  readonly subject: string;
  passes(value: string): boolean;
}

/**
 * A list of alternatives: it is true if all tests of any one of them pass. A marker that cannot be parsed counts as
 * true.
 */
export type Condition = readonly (readonly Test[])[];

const ALWAYS: Condition = [[]];
const MAX_ALTERNATIVES = 256;
const MAX_MARKER_LENGTH = 4000;
const PYTHON = 'python_full_version';
const TOKEN = /'[^']*'|"[^"]*"|not\s+in\b|[\w.]+|[<>=!~]+|\S/g;
const MIRRORED: Readonly<Record<string, string>> = { '<': '>', '>': '<', '<=': '>=', '>=': '<=' };
/** Other ways to name a `sys_platform`. */
const PLATFORMS = new Map([
  ['platform_system Windows', 'win32'],
  ['platform_system Linux', 'linux'],
  ['platform_system Darwin', 'darwin'],
  ['os_name nt', 'win32'],
]);

export function intersect(a: Condition, b: Condition): Condition {
  return a.length * b.length > MAX_ALTERNATIVES ? a : a.flatMap((left) => b.map((right) => [...left, ...right]));
}

export function toPythonCondition(constraint = ''): Condition {
  if (constraint === '' || !isConstraint(constraint)) return ALWAYS;
  return [[{ variable: PYTHON, subject: constraint, passes: (version) => contains(constraint, version) }]];
}

function parseComparison(
  [left = '', operator = '', right = '']: string[],
  extras: readonly string[] | undefined,
): Condition {
  const mirrored = /^["']/.test(left);
  const [variable, subject] = mirrored ? [right, left.slice(1, -1)] : [left, right.slice(1, -1)];
  const isWanted = operator === '==' || operator === 'in';
  if (variable === 'extra') return !extras || extras.includes(normalizePypiName(subject)) === isWanted ? ALWAYS : [];
  const isPython = variable === PYTHON || variable === 'python_version';
  const truncate = (value: string): string => (variable === 'python_version' ? value.replace(/\.\d+$/, '') : value);
  const test = (passes: Test['passes']): Condition => [[{ variable: isPython ? PYTHON : variable, subject, passes }]];
  if (operator.endsWith('in')) {
    return test(
      (value) => (mirrored ? truncate(value).includes(subject) : subject.includes(truncate(value))) === isWanted,
    );
  }
  if (isPython) {
    const constraint = (mirrored ? (MIRRORED[operator] ?? operator) : operator) + subject;
    return isConstraint(constraint) ? test((value) => contains(constraint, truncate(value))) : ALWAYS;
  }
  if (operator !== '==' && operator !== '!=') return ALWAYS;
  const platform = PLATFORMS.get(`${variable} ${subject}`);
  if (platform !== undefined) return parseComparison(['sys_platform', operator, `'${platform}'`], extras);
  return test((value) => (value === subject) === isWanted);
}

/** `extras` are the requested extras. If it is undefined, every test of `extra` passes. */
export function parseMarker(marker: string, extras?: readonly string[]): Condition {
  const tokens = marker.length > MAX_MARKER_LENGTH ? [] : (marker.match(TOKEN) ?? []);
  let at = 0;
  const take = (token: string): boolean => tokens[at] === token && ++at > 0;
  const operand = (): Condition => {
    if (!take('(')) return parseComparison(tokens.slice(at, (at += 3)), extras);
    const inner = disjunction();
    take(')');
    return inner;
  };
  const conjunction = (): Condition => {
    let result = operand();
    while (take('and')) result = intersect(result, operand());
    return result;
  };
  const disjunction = (): Condition => {
    let result = conjunction();
    while (take('or')) result = [...result, ...conjunction()];
    return result;
  };
  const result = tokens.filter((token) => token === '(').length > 100 ? ALWAYS : disjunction();
  return at === tokens.length ? result : ALWAYS;
}

/** Values to try for a variable: if any value passes its tests, one of these does. Python versions are ascending. */
function listSampleValues(variable: string, tests: readonly Test[]): string[] {
  if (variable !== PYTHON) return ['\0', ...tests.map(({ subject }) => subject)];
  const versions = tests
    .flatMap(({ subject }) => subject.match(/\d{1,4}(\.\d{1,4}){0,2}/g) ?? [])
    .flatMap((version) => {
      const [major = 0, minor = 0, patch = 0] = version.split('.').map(Number);
      return [
        `${major}.${minor}.${patch}`,
        `${major}.${minor}.${patch + 1}`,
        `${major}.${minor + 1}.0`,
        `${major + 1}.0.0`,
      ];
    });
  return ['0.0.0', ...versions].sort((a, b) => a.localeCompare(b, 'en', { numeric: true }));
}

function findOldestPythonIn(alternative: readonly Test[]): string | undefined {
  let oldest = '0.0.0';
  for (const [variable, tests] of groupBy(alternative, (test) => test.variable)) {
    const value = listSampleValues(variable, tests).find((sample) => tests.every((test) => test.passes(sample)));
    if (value === undefined) return undefined;
    if (variable === PYTHON) oldest = value;
  }
  return oldest;
}

export const isPossible = (condition: Condition): boolean =>
  condition.some((alternative) => findOldestPythonIn(alternative) !== undefined);

const oldestPythons = new WeakMap<Condition, string | undefined>();

/** The oldest Python for which a condition holds. A bound below 3.5, as in `>=3`, says nothing of what is in use. */
export function oldestPython(condition: Condition): string | undefined {
  return remember(oldestPythons, condition, () => {
    const [oldest] = condition
      .flatMap((alternative) => findOldestPythonIn(alternative) ?? [])
      .sort((a, b) => PEP440.compare(a, b));
    return oldest !== undefined && contains('>=3.5', oldest) ? oldest : undefined;
  });
}
