/** `node:crypto` is loaded on first use, since most runs of `check` hash nothing. */
const hash = (content: string | Uint8Array, encoding: 'hex' | 'base64'): string =>
  process.getBuiltinModule('node:crypto').createHash('sha256').update(content).digest(encoding);

export const sha256 = (content: string | Uint8Array): string => hash(content, 'hex');

/** A digest as OCI and Terraform write it. */
export const toDigest = (content: string | Uint8Array): string => `sha256:${sha256(content)}`;

/** The digest of a set of files, as Go's dirhash and .terraform.lock.hcl have it. `hashes` has each path's SHA-256. */
export function toTreeDigest(hashes: Iterable<readonly [path: string, sha256: string]>): string {
  const sorted = [...hashes].map(([path, hash]) => ({ path: Buffer.from(path), line: `${hash}  ${path}\n` }));
  const listing = sorted.sort((a, b) => Buffer.compare(a.path, b.path)).map(({ line }) => line);
  return `h1:${hash(listing.join(''), 'base64')}`;
}
