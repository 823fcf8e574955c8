import { createHash } from 'node:crypto';

export const sha256 = (content: string | Uint8Array): string => createHash('sha256').update(content).digest('hex');

/** A digest as OCI and Terraform write it. */
export const toDigest = (content: string | Uint8Array): string => `sha256:${sha256(content)}`;

/** The digest of a set of files, as Go's dirhash and .terraform.lock.hcl have it. `hashes` has each path's SHA-256. */
export function toTreeDigest(hashes: Iterable<readonly [path: string, sha256: string]>): string {
  const sorted = [...hashes].map(([path, hash]) => ({ path: Buffer.from(path), line: `${hash}  ${path}\n` }));
  const listing = sorted.sort((a, b) => Buffer.compare(a.path, b.path)).map(({ line }) => line);
  return `h1:${createHash('sha256').update(listing.join('')).digest('base64')}`;
}
