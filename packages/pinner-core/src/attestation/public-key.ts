import { createPublicKey, type KeyObject, verify } from 'node:crypto';
import { toSignedBytes } from './envelope';
import type { Signer } from './signer';

/** Continues "is not". */
export const PUBLIC_KEY_KINDS = 'an ECDSA, Ed25519 or RSA public key in PEM';

/** Undefined unless the text is one of `PUBLIC_KEY_KINDS`. */
export function parsePublicKey(text: string): KeyObject | undefined {
  try {
    // Node would also derive a public key from a private one, but a private key must not be kept in a repository.
    const key = /PRIVATE KEY-----/.test(text) ? undefined : createPublicKey(text);
    return ['ec', 'ed25519', 'rsa'].includes(key?.asymmetricKeyType ?? '') ? key : undefined;
  } catch {
    return undefined;
  }
}

type Verify = (message: Buffer, signature: Buffer) => boolean;

async function loadVerify(key: KeyObject): Promise<Verify> {
  if (key.asymmetricKeyType === 'ed25519') return (await import('./ed25519')).createEd25519Verify(key);
  // An envelope does not name its hash algorithm, and cosign's choice depends on its version and on the key store.
  return (message, signature) => ['sha256', 'sha384', 'sha512'].some((hash) => verify(hash, message, key, signature));
}

export async function createKeySigner(name: string, key: KeyObject): Promise<Signer> {
  const isValid = await loadVerify(key);
  return {
    name,
    check(envelope) {
      const message = toSignedBytes(envelope);
      return { isSigned: envelope.signatures.some(({ sig }) => isValid(message, Buffer.from(sig, 'base64'))) };
    },
  };
}
