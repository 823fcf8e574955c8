import { PinnerError } from '../model/error';
import type { Environment } from './environment';

/** Maps a URL to its mirror's URL. A URL without a mirror is returned as the same object. */
export type Mirrors = (url: URL) => URL;

/** For a failure at a mirror. The message names only the registry, since that is what the user's file names. */
export const MIRROR_HINT = 'try again later, or check its mirror: PINNER_DEBUG=1 shows the address that was asked';

/** Reads `PINNER_MIRRORS`. It comes from the environment only, so that a pull request cannot redirect credentials. */
export function readMirrors(env: Environment): Mirrors {
  const bases = new Map<string, string>();
  for (const pair of (env.PINNER_MIRRORS ?? '').split(',').filter((text) => text.trim() !== '')) {
    const [, host, base] = /^\s*([^=\s]+)\s*=\s*(https?:\/\/\S+?)\/*\s*$/.exec(pair) ?? [];
    if (!host || !base || !URL.canParse(base)) {
      const hint = 'write it as docker.io=https://mirror.example.com, with commas between pairs';
      throw new PinnerError({ code: 'usage', message: `PINNER_MIRRORS holds "${pair}", which is not host=URL`, hint });
    }
    bases.set(host.toLowerCase(), base);
  }
  return (url) => {
    const base = bases.get(url.host);
    if (base === undefined) return url;
    // Harbor, ECR and Artifactory put a mirror's name after the `/v2` with which each path of the OCI API starts.
    const path = /\/\/.*\/v2(\/|$)/.test(base) ? url.pathname.replace(/^\/v2(?=\/)/, '') : url.pathname;
    return new URL(base + path + url.search);
  };
}
