// What an envelope says. A valid signature proves only who signed the payload. So the claim and its subject are read
// from the payload, never from the unsigned data around it.
import { asArray, asString, dig } from '../util/collections';
import { tryParseJson } from '../util/json';
import { type Envelope, SIMPLE_SIGNING } from './envelope';

export type Claim = 'signature' | 'SLSA provenance';

export const SIGNATURE_PREDICATE = 'https://sigstore.dev/cosign/sign/v1';

/** The annotation of a subject that makes it a module's release. Its value is the release's line of the ledger. */
export const RELEASE_ANNOTATION = 'dev.pinner.release';
/** Beside `RELEASE_ANNOTATION`: the module's `namespace/name/system`, if it is published to a static registry. */
export const ADDRESS_ANNOTATION = 'dev.pinner.address';

export interface Statement {
  readonly claim?: Claim;
  readonly digests: readonly unknown[];
  readonly release?: string;
  readonly address?: string;
  readonly predicate?: unknown;
}

export function predicateToClaim(type: unknown): Claim | undefined {
  if (type === SIGNATURE_PREDICATE) return 'signature';
  return /^https:\/\/slsa\.dev\/provenance\/v(0\.[12]|1(\.\d+)?)$/.test(asString(type) ?? '')
    ? 'SLSA provenance'
    : undefined;
}

/** It does not check the signature. */
export function readStatement({ payloadType, payload }: Envelope): Statement {
  const data = tryParseJson(Buffer.from(payload, 'base64'));
  if (payloadType === SIMPLE_SIGNING) {
    const claim = dig(data, 'critical', 'type') === 'cosign container image signature' ? 'signature' : undefined;
    return { claim, digests: [dig(data, 'critical', 'image', 'docker-manifest-digest')] };
  }
  const subjects = asArray(dig(data, 'subject'));
  const annotations = dig(subjects[0], 'annotations');
  return {
    claim: predicateToClaim(dig(data, 'predicateType')),
    digests: subjects.flatMap((subject) =>
      ['sha256', 'sha512'].map((algorithm) => `${algorithm}:${asString(dig(subject, 'digest', algorithm))}`),
    ),
    release: asString(dig(annotations, RELEASE_ANNOTATION)),
    address: asString(dig(annotations, ADDRESS_ANNOTATION)),
    predicate: dig(data, 'predicate'),
  };
}
