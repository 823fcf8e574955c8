// Signed statements, in the two formats that cosign produces. A valid signature proves only who signed the payload. So
// the claim and its digest are read from the payload, never from the unsigned data around it.
import { createPublicKey, type KeyObject, verify } from 'node:crypto';
import { asArray, asString, dig } from '../util/collections';

/** A DSSE envelope. Cosign's older signature format is stored in the same shape, with `SIMPLE_SIGNING` as its type. */
export interface Envelope {
  readonly payloadType: string;
  readonly payload: string;
  readonly signatures: readonly { readonly sig: string }[];
}

export const CLAIMS = ['signature', 'SLSA provenance'] as const;

export type Claim = (typeof CLAIMS)[number];

export const SIMPLE_SIGNING = 'application/vnd.dev.cosign.simplesigning.v1+json';
const IN_TOTO = 'application/vnd.in-toto+json';
const BASE64 = /^[\w+/=-]+$/;

export function parseJsonBytes(bytes: Uint8Array): unknown {
  try {
    return JSON.parse(new TextDecoder().decode(bytes));
  } catch {
    return undefined;
  }
}

/** Copies only an envelope's type, payload and signatures from untrusted data. Undefined if it is not an envelope. */
export function toEnvelope(data: unknown): Envelope | undefined {
  const [payloadType, payload = ''] = [dig(data, 'payloadType'), asString(dig(data, 'payload'))];
  const signatures = asArray(dig(data, 'signatures'))
    .map((signature) => ({ sig: asString(dig(signature, 'sig')) ?? '' }))
    .filter(({ sig }) => BASE64.test(sig));
  const isKnown = payloadType === IN_TOTO || payloadType === SIMPLE_SIGNING;
  return isKnown && BASE64.test(payload) ? { payloadType, payload, signatures } : undefined;
}

/** Undefined unless the text is a PEM public key for ECDSA or RSA. Node cannot verify cosign's Ed25519. */
export function parseKey(text: string): KeyObject | undefined {
  try {
    // Node would also derive a public key from a private one, but a private key must not be kept in a repository.
    const key = /PRIVATE KEY-----/.test(text) ? undefined : createPublicKey(text);
    return ['ec', 'rsa'].includes(key?.asymmetricKeyType ?? '') ? key : undefined;
  } catch {
    return undefined;
  }
}

export function isSignedBy({ payloadType, payload, signatures }: Envelope, key: KeyObject): boolean {
  const body = Buffer.from(payload, 'base64');
  const head = payloadType === SIMPLE_SIGNING ? '' : `DSSEv1 ${payloadType.length} ${payloadType} ${body.length} `;
  const message = Buffer.concat([Buffer.from(head), body]);
  // An envelope does not name its hash algorithm, and cosign's choice depends on its version and on the key store.
  const hashes = ['sha256', 'sha384', 'sha512'];
  return signatures.some(({ sig }) => hashes.some((hash) => verify(hash, message, key, Buffer.from(sig, 'base64'))));
}

export function predicateToClaim(type: unknown): Claim | undefined {
  if (type === 'https://sigstore.dev/cosign/sign/v1') return 'signature';
  return /^https:\/\/slsa\.dev\/provenance\/v(0\.[12]|1(\.\d+)?)$/.test(asString(type) ?? '')
    ? 'SLSA provenance'
    : undefined;
}

/** Reads what an envelope claims, and about which digests. It does not check the signature. */
export function readStatement({ payloadType, payload }: Envelope): { claim?: Claim; digests: readonly unknown[] } {
  const data = parseJsonBytes(Buffer.from(payload, 'base64'));
  if (payloadType === SIMPLE_SIGNING) {
    const claim = dig(data, 'critical', 'type') === 'cosign container image signature' ? 'signature' : undefined;
    return { claim, digests: [dig(data, 'critical', 'image', 'docker-manifest-digest')] };
  }
  const digests = asArray(dig(data, 'subject')).flatMap((subject) =>
    ['sha256', 'sha512'].map((algorithm) => `${algorithm}:${asString(dig(subject, 'digest', algorithm))}`),
  );
  return { claim: predicateToClaim(dig(data, 'predicateType')), digests };
}

export function proves(envelope: Envelope, claim: Claim, digest: string, key: KeyObject): boolean {
  const statement = readStatement(envelope);
  return statement.claim === claim && statement.digests.includes(digest) && isSignedBy(envelope, key);
}
