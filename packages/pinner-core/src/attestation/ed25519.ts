import { type KeyObject, verify } from 'node:crypto';
import { ed25519ph } from '@noble/curves/ed25519.js';

const SIGNATURE_BYTES = 64;

/** cosign signs with plain Ed25519 or with its prehashed form, depending on its version. Node has only the first. */
export function createEd25519Verify(key: KeyObject): (message: Buffer, signature: Buffer) => boolean {
  const point = Buffer.from(key.export({ format: 'jwk' }).x ?? '', 'base64url');
  return (message, signature) =>
    verify(null, message, key, signature) ||
    (signature.length === SIGNATURE_BYTES && ed25519ph.verify(signature, message, point, { zip215: false }));
}
