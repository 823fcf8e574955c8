import { matchesWildcards } from './wildcards';

/** A host, or an address that starts with one, without the default port or a final dot: `host:443` is `host`. */
export const withPlainHost = (address: string): string =>
  address.replace(/^([^/:]*[^/:.])\.?(?::0*443)?(?=\/|$)/, '$1');

/** Matches a `host/path` address in any case. */
export const matchesAddress = (pattern: string, address: string): boolean =>
  matchesWildcards(withPlainHost(pattern).toLowerCase(), withPlainHost(address).toLowerCase());

/** A registry's host in lower case. Docker Hub has three names, which all become `docker.io`. */
export const normalizeRegistryHost = (host: string): string =>
  host.toLowerCase().replace(/^(index|registry-1)\.(?=docker\.io$)/, '');
