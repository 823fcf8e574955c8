import type { Envelope } from './envelope';

/** Whoever must have signed: the holder of a key, or an identity in a certificate. */
export interface Signer {
  /** The signer's name in messages. */
  readonly name: string;
  /** `detail` may say why the envelope is not this signer's, such as whose it is. */
  check(envelope: Envelope): { readonly isSigned: boolean; readonly detail?: string };
}
