// The `own` setting: images and git repositories that this repository itself produces, and so does not pin.
import type { Config } from '../model/config';
import { isPinned, type Reference, skip } from '../model/reference';
import { toGitSourceName } from '../targets/git-address';
import { isOfficialImage } from '../targets/image-name';
import { findAllowingPattern, isCoveredByAttest } from './sources';

const isGitRepository = ({ coordinates }: Reference): boolean =>
  coordinates?.type === 'github' || coordinates?.qualifiers?.vcs_url !== undefined;

/** A git repository may also be given as the address that it is cloned from. */
const toSourcePattern = (pattern: string): string =>
  /:\/\/|^[^/]+@|\.git$/.test(pattern) ? toGitSourceName(pattern) : pattern;

/**
 * The reference as `allowed` if `own` names it, and otherwise unchanged. It keeps its source, for `[sources]`, unless
 * it is a bare image name, which no stranger can publish.
 */
export function allowIfOwn(reference: Reference, config: Config): Reference {
  const { state, source, coordinates } = reference;
  if (config.own.length === 0 || state === 'broken') return reference;
  if (source?.kind !== 'images' && !isGitRepository(reference)) return reference;
  const names = source?.names ?? [coordinates?.qualifiers?.vcs_url ?? []].flat();
  const pattern = findAllowingPattern(config.own.map(toSourcePattern), { names });
  // Only a pin can be attested, so a pin that `[[attest]]` covers stays a pin.
  if (pattern === undefined || (source && isPinned(reference) && isCoveredByAttest(config, source))) return reference;
  const note = isPinned(reference) ? '; pinner does not check or update its pin' : '';
  const allowed =
    state === 'allowed'
      ? reference
      : skip(reference, 'allowed', `produced by this repository (own: ${pattern})${note}`);
  return isOfficialImage(source?.oci) ? { ...allowed, source: undefined } : allowed;
}
