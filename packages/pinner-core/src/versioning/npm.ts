import compare from 'semver/functions/compare';
import satisfies from 'semver/functions/satisfies';
import valid from 'semver/functions/valid';
import intersects from 'semver/ranges/intersects';
import validRange from 'semver/ranges/valid';
import type { Dialect } from './dialect';

/** npm reads every version and range loosely. */
const LOOSE = { loose: true };
/** A loose parse drops the words that it cannot read, and so would take `npm:a@>=1 <2` for the range `<2`. */
const RANGE_CHARACTERS = /^[\w\s.+*^~<>=|-]{0,1000}$/;

/** Nearly all that a check sees. It spares compiling semver's own expressions. */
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
  only: (version) => version,
};

/** Whether npm takes a version that is already there: any for a dist-tag, and even a prerelease for `*`. */
export const accepts = (request: string, version: string): boolean =>
  /^\*?$/.test(request.trim()) || !isRange(request) || NPM_DIALECT.satisfies(version, request);
