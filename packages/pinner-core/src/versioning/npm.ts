import compare from 'semver/functions/compare';
import satisfies from 'semver/functions/satisfies';
import valid from 'semver/functions/valid';
import intersects from 'semver/ranges/intersects';
import validRange from 'semver/ranges/valid';
import type { Dialect } from './dialect';

/** npm parses every version and range in semver's loose mode. */
const LOOSE = { loose: true };
/** A loose parse drops the words that it cannot read, and so would take `npm:a@>=1 <2` for the range `<2`. */
const RANGE_CHARACTERS = /^[\w\s.+*^~<>=|-]{0,1000}$/;

/** A fast path for nearly every version that `check` sees. It avoids compiling semver's regular expressions. */
const PLAIN_VERSION = /^\d{1,9}\.\d{1,9}\.\d{1,9}$/;

function exact(constraint: string): string | undefined {
  if (PLAIN_VERSION.test(constraint)) return constraint;
  return valid(constraint, LOOSE) === null ? undefined : constraint.replace(/^[\s=v]+/, '').trim();
}

export const isRange = (text: string): boolean => RANGE_CHARACTERS.test(text) && validRange(text, LOOSE) !== null;

export const rangesIntersect = (a: string, b: string): boolean => isRange(a) && isRange(b) && intersects(a, b, LOOSE);

export const NPM_DIALECT: Dialect = {
  isVersion: (text) => exact(text) === text,
  exact,
  satisfies: (version, constraint) => satisfies(version, constraint, LOOSE),
  compare: (a, b) => compare(a, b, LOOSE),
  toExactConstraint: (version) => version,
};

/** Whether npm keeps an already installed version. A dist-tag accepts any version, and `*` even a prerelease. */
export const acceptsInstalled = (request: string, version: string): boolean =>
  /^\*?$/.test(request.trim()) || !isRange(request) || NPM_DIALECT.satisfies(version, request);
