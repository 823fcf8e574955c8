// Chart versions as Helm, Flux and Argo CD read them, with Go's Masterminds/semver. That library differs from npm's
// semver on commas, `!=`, versions with fewer than three numbers, and which prereleases a range accepts.
import compareSemver from 'semver/functions/compare';
import { compareText, remember } from '../util/collections';
import type { Dialect } from './dialect';

export interface HelmDialect extends Dialect {
  isConstraint(text: string): boolean;
}

interface Version {
  /** Always three. */
  readonly numbers: readonly number[];
  /** How many of them were written. The others are 0 in a version, and wildcards in a constraint. */
  readonly precision: number;
  /** Includes the leading `-`. Empty for a stable release. */
  readonly prerelease: string;
}

interface Clause {
  readonly operator: string;
  readonly bound: Version;
}

const IDENTIFIERS = '[0-9A-Za-z-]+(?:\\.[0-9A-Za-z-]+)*';
const buildVersionPattern = (number: string): RegExp =>
  new RegExp(`^v?(${number}(?:\\.${number}){0,2})(-${IDENTIFIERS})?(?:\\+${IDENTIFIERS})?$`);
const VERSION = buildVersionPattern('\\d{1,15}');
const BOUND = buildVersionPattern('(?:\\d{1,15}|[xX*])');
const MAX_LENGTH = 200;

function parseVersion(text: string, pattern = VERSION): Version | undefined {
  const [, dotted, prerelease = ''] = (text.length <= MAX_LENGTH && pattern.exec(text)) || [];
  if (dotted === undefined) return undefined;
  const written = [...dotted.split('.').map(Number), NaN];
  const precision = written.findIndex(Number.isNaN);
  return { numbers: [...written.slice(0, precision), 0, 0, 0].slice(0, 3), precision, prerelease };
}

function compareVersions(a: Version, b: Version): number {
  const order = a.numbers.map((number, index) => number - (b.numbers[index] ?? 0)).find(Boolean);
  return order ?? compareSemver(`0.0.0${a.prerelease}`, `0.0.0${b.prerelease}`, { loose: true });
}

function parseClause(text: string): Clause | undefined {
  const operator = /^(?:[<>!]=|=[<>]|~>|[=<>~^])?/.exec(text)?.[0] ?? '';
  const bound = parseVersion(text.slice(operator.length), BOUND);
  return bound && { operator, bound };
}

/** Returns the alternatives, each a list of clauses that must all hold. An empty text or `latest` means any release. */
function parseConstraint(text: string): Clause[][] | undefined {
  if (text.length > MAX_LENGTH) return undefined;
  const groups = (/^\s*(latest)?\s*$/.test(text) ? '*' : text).split('||').map((group) =>
    group
      .replace(/([^\s,]+)\s+-\s+(\S+)/g, '>=$1 <=$2')
      .replace(/([=<>~^])\s+/g, '$1')
      .trim()
      .split(/\s*,\s*|\s+/)
      .map(parseClause),
  );
  return groups.every((group): group is Clause[] => !group.includes(undefined)) ? groups : undefined;
}

/** Cached because a constraint is tested against every release of a chart, and there may be thousands. */
const parsedConstraints = new Map<string, Clause[][] | undefined>();

function satisfiesClause(version: Version, { operator, bound }: Clause): boolean {
  const { numbers, precision } = bound;
  const order = compareVersions(version, bound);
  const sharesPrefix = (count: number): boolean =>
    numbers.slice(0, count).every((number, index) => number === version.numbers[index]);
  const isWithin = precision === 1 || precision === 2 ? sharesPrefix(precision) : order === 0;
  switch (operator) {
    case '!=':
      return !isWithin || (precision === 2 && version.prerelease !== bound.prerelease);
    case '>':
      return order > 0 && !isWithin;
    case '<':
      return order < 0;
    case '>=':
    case '=>':
      return order >= 0;
    case '<=':
    case '=<':
      return order <= 0 || (precision === 0 ? sharesPrefix(2) : isWithin);
    case '^':
      return (
        order >= 0 && sharesPrefix(numbers.findIndex((number, index) => number > 0 || index + 1 === precision) + 1 || 3)
      );
    case '~':
    case '~>':
      return (
        order >= 0 &&
        sharesPrefix(precision === 3 && numbers.every((number) => number === 0) ? 0 : Math.min(2, precision))
      );
    default:
      return precision === 3 ? order === 0 : order >= 0 && sharesPrefix(precision);
  }
}

/** Charts in an HTTP repository. */
export const CHART_DIALECT: HelmDialect = {
  isVersion: (text) => parseVersion(text)?.precision === 3,
  isConstraint: (text) => parseConstraint(text) !== undefined,
  exact(constraint) {
    const text = constraint.trim().replace(/^=\s*/, '');
    return CHART_DIALECT.isVersion(text) ? text : undefined;
  },
  satisfies(text, constraint) {
    const version = parseVersion(text);
    const satisfiesGroup = (group: readonly Clause[]): boolean =>
      version !== undefined &&
      (version.prerelease === '' || group.some(({ bound }) => bound.prerelease !== '')) &&
      group.every((clause) => satisfiesClause(version, clause));
    return remember(parsedConstraints, constraint, () => parseConstraint(constraint))?.some(satisfiesGroup) ?? false;
  },
  compare(a, b) {
    const [first, second] = [parseVersion(a), parseVersion(b)];
    // Break ties between two builds of one version by text, so that the choice does not depend on list order.
    return (
      (first && second && compareVersions(first, second)) || compareText(a.replace(/^v/, '!'), b.replace(/^v/, '!'))
    );
  },
  toExactConstraint: (version) => version,
};

const isPartialVersion = (text: string): boolean => (parseVersion(text)?.precision ?? 3) < 3;

/** Charts in an OCI registry. There Helm treats `1.6` as a literal tag, and a range never resolves to such a tag. */
export const TAG_DIALECT: HelmDialect = {
  ...CHART_DIALECT,
  isVersion: (text) => parseVersion(text) !== undefined,
  exact: (constraint) => (isPartialVersion(constraint) ? constraint : CHART_DIALECT.exact(constraint)),
  satisfies: (version, constraint) =>
    isPartialVersion(version) || isPartialVersion(constraint)
      ? version === constraint
      : CHART_DIALECT.satisfies(version, constraint),
};

/** Pads a version to three numbers. An index may list `0.10`, which as a constraint is a range; `0.10.0` is exact. */
export function toFullVersion(version: string): string {
  const precision = parseVersion(version)?.precision ?? 3;
  return version.replace(/^[^+-]*/, (numbers) => numbers + '.0'.repeat(3 - precision));
}
