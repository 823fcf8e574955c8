// How git addresses and commits are spelled.
import type { Coordinates } from '../model/coordinates';
import { nameOf } from '../util/paths';
import { redact } from '../util/redact';

export const isCommit = (text: string | undefined): boolean => /^([0-9a-f]{40}|[0-9a-f]{64})$/i.test(text ?? '');

/** A git address as `[sources]` sees it: `host/path`, without scheme, user or `.git`. */
export function toGitSourceName(url: string): string {
  const bare = url.includes('://') ? url.replace(/^[\w+]+:\/\//, '') : url.replace(/:\/?/, '/');
  // Drop the fragment first: the host of `other.example#@trusted.example/x` is `other.example`.
  return bare
    .replace(/#.*/s, '')
    .replace(/^[^/]*@/, '')
    .replace(/(\.git)?\/*$/, '');
}

/** Like `toGitSourceName`, and without a query, which may hold a secret. */
export const toGitAddress = (url: string): string => toGitSourceName(redact(url).replace(/\?.*/s, ''));

/** `subpath` is a folder or file inside the repository. */
export function toGitCoordinates(url: string, subpath?: string): Coordinates {
  const address = toGitAddress(url);
  const [, namespace, name] = /^github\.com\/([^/]+)\/([^/]+)$/.exec(address.toLowerCase()) ?? [];
  return name === undefined
    ? { type: 'generic', name: nameOf(address), qualifiers: { vcs_url: address }, subpath }
    : { type: 'github', namespace, name, subpath };
}

export const isAbbreviatedCommit = (text: string): boolean => /^(?=.*[a-f])[0-9a-f]{7,39}$/i.test(text);
