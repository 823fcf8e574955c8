// Terraform's version constraints. Terraform uses one library for modules and another for providers, and the two differ
// on `~> 1` and on a leading `v`.
import type { Dialect } from './dialect';

interface Version {
  /** As many numbers as were written, without padding. */
  readonly numbers: readonly number[];
  readonly prerelease: readonly string[];
  readonly suffix: string;
}

interface Clause {
  readonly operator: string;
  readonly version: Version;
}

export interface TerraformDialect extends Dialect {
  isConstraint(text: string): boolean;
}

const VERSION = /^v?(\d{1,15}(?:\.\d{1,15})*)((?:-([0-9A-Za-z.-]+))?(?:\+[0-9A-Za-z.-]+)?)$/;

function parseVersion(text: string): Version | undefined {
  const [, numbers, suffix = '', prerelease] = VERSION.exec(text) ?? [];
  return numbers === undefined
    ? undefined
    : { numbers: numbers.split('.').map(Number), prerelease: prerelease?.split('.') ?? [], suffix };
}

function compareIdentifiers(a: string | undefined, b: string | undefined): number {
  if (a === undefined || b === undefined) return a === b ? 0 : a === undefined ? -1 : 1;
  const [numeric, otherNumeric] = [/^\d+$/.test(a), /^\d+$/.test(b)];
  if (numeric || otherNumeric) return numeric && otherNumeric ? Number(a) - Number(b) : numeric ? -1 : 1;
  return a < b ? -1 : a > b ? 1 : 0;
}

function firstDifference<T>(
  a: readonly T[],
  b: readonly T[],
  compare: (x: T | undefined, y: T | undefined) => number,
): number {
  return (a.length > b.length ? a : b).map((_, index) => compare(a[index], b[index])).find(Boolean) ?? 0;
}

function compareVersions(a: Version, b: Version): number {
  return (
    firstDifference(a.numbers, b.numbers, (x = 0, y = 0) => x - y) ||
    Number(a.prerelease.length === 0) - Number(b.prerelease.length === 0) ||
    firstDifference(a.prerelease, b.prerelease, compareIdentifiers)
  );
}

function parseConstraint(text: string): Clause[] | undefined {
  if (text.trim() === '') return [];
  const clauses = text.split(',').map((clause) => {
    const [, operator = '=', rest = ''] = /^(~>|>=|<=|!=|[=<>])?(.*)$/s.exec(clause.trim()) ?? [];
    const version = parseVersion(rest.trim());
    return version && { operator, version };
  });
  return clauses.every((clause) => clause !== undefined) ? clauses : undefined;
}

/** Pads to at least three numbers, and drops a leading `v`. */
const formatVersion = ({ numbers, suffix }: Version): string =>
  [...numbers, 0, 0].slice(0, Math.max(3, numbers.length)).join('.') + suffix;

/** `fixed` is how many leading numbers `~>` locks if its version has only one: with 1, `~> 1` excludes 2.0.0. */
function createDialect(fixed: 0 | 1): TerraformDialect {
  const satisfiesClause = (version: Version, { operator, version: bound }: Clause): boolean => {
    const order = compareVersions(version, bound);
    if (operator === '!=') return order !== 0;
    if (operator !== '~>') return operator.includes(order === 0 ? '=' : order < 0 ? '<' : '>');
    const prefix = bound.numbers.slice(0, Math.max(fixed, bound.numbers.length - 1));
    return order >= 0 && prefix.every((number, index) => (version.numbers[index] ?? 0) === number);
  };
  return {
    isVersion: (text) => VERSION.test(text),
    isConstraint: (text) => parseConstraint(text) !== undefined,
    exact(constraint) {
      const clause = parseConstraint(constraint)?.find(({ operator }) => operator === '=');
      return clause && formatVersion(clause.version);
    },
    satisfies(text, constraint) {
      const [version, clauses] = [parseVersion(text), parseConstraint(constraint)];
      if (!version || !clauses) return false;
      const admitted = version.prerelease.length === 0 || clauses.some(({ operator }) => operator === '=');
      return admitted && clauses.every((clause) => satisfiesClause(version, clause));
    },
    compare(a, b) {
      const [first, second] = [parseVersion(a), parseVersion(b)];
      return first && second ? compareVersions(first, second) : 0;
    },
    toExactConstraint: (version) => version.replace(/^v/, ''),
  };
}

export const MODULE_DIALECT = createDialect(0);
export const PROVIDER_DIALECT = createDialect(1);

/** Combines constraints into one that requires all of them. */
export const joinConstraints = (constraints: readonly string[]): string =>
  [...new Set(constraints)].filter((each) => each.trim() !== '').join(', ');
