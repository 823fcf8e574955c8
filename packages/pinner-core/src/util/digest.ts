import { createHash } from 'node:crypto';

export const sha256 = (content: string | Uint8Array): string => createHash('sha256').update(content).digest('hex');

/** A digest as OCI and Terraform write it. */
export const toDigest = (content: string | Uint8Array): string => `sha256:${sha256(content)}`;
