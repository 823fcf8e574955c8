// PEP 440 specifiers, and Poetry's constraints, which add `^`, `~`, bare versions and `||` to them.
import { clean, compare, explain, satisfies, valid, validRange } from '@renovatebot/pep440';
import { remember, unique } from '../util/collections';
import type { Dialect } from './dialect';

interface Clause {
  readonly operator: string;
  readonly version: string;
}

const CLAUSE = /^(===|==|~=|!=|<=|>=|[<>=^~])?(.*)$/s;
const MAX_LENGTH = 1000;

const isVersion = (text: string): boolean => text.length <= MAX_LENGTH && valid(text) !== null;

const parseRelease = (version: string): number[] => explain(version.replace(/\.\*$/, ''))?.release ?? [];

/** Increments the number at `index` and drops the rest: 1.4.2 at index 1 gives 1.5. */
const bumpRelease = (release: readonly number[], index: number): string =>
  [...release.slice(0, index), (release[index] ?? 0) + 1].join('.');

function parseClause(text: string): Clause[] | undefined {
  const [, operator = '=', version = ''] = CLAUSE.exec(text) ?? [];
  if (text === '*') return [];
  if (operator !== '^' && operator !== '~') {
    const clause =
      operator === '=' ? { operator: '==', version: version.replace(/(\.[xX*])+$/, '.*') } : { operator, version };
    return validRange(clause.operator + clause.version) ? [clause] : undefined;
  }
  if (!isVersion(version)) return undefined;
  const release = parseRelease(version);
  const kept = operator === '~' ? 1 : release.some(Boolean) ? release.findIndex(Boolean) : 2;
  return [
    { operator: '>=', version },
    { operator: '<', version: bumpRelease(release, Math.min(kept, release.length - 1)) },
  ];
}

const parsedConstraints = new Map<string, Clause[][] | undefined>();

/** The alternatives of a constraint, each a list of clauses that must all hold. */
function parse(constraint: string): Clause[][] | undefined {
  if (constraint.length > MAX_LENGTH) return undefined;
  return remember(parsedConstraints, constraint, () => {
    const alternatives = constraint.split(/\|\|?/).map((alternative) =>
      alternative
        .replace(/(?<=[<>=^~])\s+/g, '')
        .split(/[\s,]+/)
        .filter(Boolean)
        .map(parseClause),
    );
    if (alternatives.flat().includes(undefined)) return undefined;
    return alternatives.map((clauses) => clauses.flatMap((clause) => clause ?? []));
  });
}

/**
 * The library's `satisfies` is wrong in two ways, so some operators are handled here: it does not zero-pad a release to
 * match a prefix, and its `<` and `>` exclude every version that shares the bound's release numbers.
 */
function satisfiesClause(version: string, { operator, version: bound }: Clause): boolean {
  const [own, other] = [explain(version), explain(bound.replace(/\.\*$/, ''))];
  if (!own || !other || operator === '===') return version.toLowerCase() === bound.toLowerCase();
  const startsWith = (prefix: readonly number[]): boolean =>
    own.epoch === other.epoch && prefix.every((number, index) => (own.release[index] ?? 0) === number);
  if (bound.endsWith('.*')) return startsWith(other.release) === (operator === '==');
  const order = compare(other.local === null ? own.public : version, bound);
  const sameRelease = compare(own.base_version, other.base_version) === 0;
  if (operator === '~=') return order >= 0 && startsWith(other.release.slice(0, -1));
  if (operator === '<') return compare(own.public, other.is_prerelease ? bound : `${other.public}.dev0`) < 0;
  if (operator === '>')
    return order > 0 && !(sameRelease && own.is_postrelease && !other.is_postrelease && !other.is_prerelease);
  if (other.local !== null) return (order === 0) === (operator === '==');
  return satisfies(version, operator + bound, { prereleases: true });
}

const containsCache = new Map<string, boolean>();

/** Whether a version is within a constraint's bounds. Prereleases count: preferring stable ones is up to the caller. */
export function contains(constraint: string, version: string): boolean {
  return remember(
    containsCache,
    `${version} ${constraint}`,
    () =>
      isVersion(version) &&
      (parse(constraint) ?? []).some((clauses) => clauses.every((clause) => satisfiesClause(version, clause))),
  );
}

export const isConstraint = (text: string): boolean => parse(text) !== undefined;

/** Whether a constraint is a plain PEP 440 specifier, without Poetry's additions. pip allows a trailing comma. */
export const isSpecifier = (text: string): boolean => isConstraint(text) && validRange(text.replace(/,$/, ''));

export const isPrerelease = (version: string): boolean => explain(version)?.is_prerelease ?? false;

export const withoutLocal = (version: string): string => version.replace(/\+.*/, '');

/** The versions that a constraint names in any clause but `!=`. */
export const listBounds = (constraint: string): string[] =>
  (parse(constraint) ?? []).flat().flatMap(({ operator, version }) => (operator === '!=' ? [] : [version]));

/** Normalizes a specifier, so that spellings that differ only in order, spaces, case or trailing zeros are equal. */
export function normalizeSpecifier(specifier: string): string {
  const clauses = (parse(specifier)?.flat() ?? []).map(({ operator, version }) => {
    const normal = clean(version) ?? version;
    return (
      operator + (operator === '~=' || normal.endsWith('*') ? normal : normal.replace(/(\.0)+(?=$|[a-z+]|\.[a-z])/, ''))
    );
  });
  return unique(clauses).sort().join();
}

/** Whether some version satisfies both constraints. It is enough to test the versions at and just past each bound. */
export function constraintsOverlap(a: string, b: string): boolean {
  const probes = [a, b]
    .flatMap((constraint) => parse(constraint)?.flat() ?? [])
    .flatMap(({ version }) => {
      const release = parseRelease(version);
      return [
        version.replace(/\.\*$/, ''),
        [...release, 0, 0, 0, 1].join('.'),
        bumpRelease(release, release.length - 1),
      ];
    });
  return ['0', ...probes].some((version) => contains(a, version) && contains(b, version));
}

export const PEP440: Dialect = {
  isVersion,
  exact(constraint) {
    const [clauses, ...others] = parse(constraint) ?? [];
    const clause = clauses?.find(({ operator, version }) => operator.startsWith('==') && isVersion(version));
    return others.length === 0 ? clause?.version : undefined;
  },
  satisfies: (version, constraint) => contains(constraint, version) && (constraint !== '' || !isPrerelease(version)),
  compare,
  toExactConstraint: (version) => `==${version}`,
};
