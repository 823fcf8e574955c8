// Signed statements, in the two formats that cosign produces.
import { asArray, asString, dig, isRecord } from '../util/collections';
import { tryParseJson } from '../util/json';

/** A DSSE envelope. Cosign's older signature format is stored in the same shape, with `SIMPLE_SIGNING` as its type. */
export interface Envelope {
  readonly payloadType: string;
  readonly payload: string;
  readonly signatures: readonly { readonly sig: string }[];
  /** For a keyless signature: its certificate, log entries and timestamps, as a Sigstore bundle has them. */
  readonly verificationMaterial?: Readonly<Record<string, unknown>>;
}

export const SIMPLE_SIGNING = 'application/vnd.dev.cosign.simplesigning.v1+json';
export const IN_TOTO = 'application/vnd.in-toto+json';
export const SIGSTORE_BUNDLE = 'application/vnd.dev.sigstore.bundle.v0.3+json';

const BASE64 = /^[\w+/=-]+$/;

export const toBase64 = (content: Uint8Array | string): string => Buffer.from(content).toString('base64');

/** Copies an envelope from untrusted data. Undefined if it is not one. `material` is kept only with a certificate. */
export function toEnvelope(data: unknown, material = dig(data, 'verificationMaterial')): Envelope | undefined {
  const [payloadType, payload = ''] = [dig(data, 'payloadType'), asString(dig(data, 'payload'))];
  const signatures = asArray(dig(data, 'signatures'))
    .map((signature) => ({ sig: asString(dig(signature, 'sig')) ?? '' }))
    .filter(({ sig }) => BASE64.test(sig));
  if ((payloadType !== IN_TOTO && payloadType !== SIMPLE_SIGNING) || !BASE64.test(payload)) return undefined;
  const isKeyless = isRecord(material) && ('certificate' in material || 'x509CertificateChain' in material);
  return { payloadType, payload, signatures, ...(isKeyless && { verificationMaterial: material }) };
}

/** The envelope in a Sigstore bundle's JSON. */
export function readSigstoreBundle(content: Uint8Array | string): Envelope | undefined {
  const data = tryParseJson(content);
  return toEnvelope(dig(data, 'dsseEnvelope'), dig(data, 'verificationMaterial'));
}

/** The bytes that an envelope's signatures are over. */
export function toSignedBytes({ payloadType, payload }: Pick<Envelope, 'payloadType' | 'payload'>): Buffer {
  const body = Buffer.from(payload, 'base64');
  const head = payloadType === SIMPLE_SIGNING ? '' : `DSSEv1 ${payloadType.length} ${payloadType} ${body.length} `;
  return Buffer.concat([Buffer.from(head), body]);
}
