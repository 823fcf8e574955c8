// Verifies keyless signatures, offline, against a Sigstore trusted root.
import { bundleFromJSON } from '@sigstore/bundle';
import { TrustedRoot } from '@sigstore/protobuf-specs';
import { toSignedEntity, toTrustMaterial, Verifier } from '@sigstore/verify';
import { messageOf } from '../model/error';
import { asArray, dig } from '../util/collections';
import { sha256 } from '../util/digest';
import { matchesWildcards } from '../util/wildcards';
import { type Envelope, SIMPLE_SIGNING, toBase64 } from './envelope';
import type { Signer } from './signer';

/** The oldest format, whose log entries may have a signed promise and no inclusion proof, as cosign's older tags do. */
const BUNDLE_WITH_PROMISE = 'application/vnd.dev.sigstore.bundle+json;version=0.1';
const BUNDLE_WITH_PROOF = 'application/vnd.dev.sigstore.bundle+json;version=0.2';

/** Undefined if the text is not a trusted root with a certificate authority. */
function createVerifier(trustedRoot: string): Verifier | undefined {
  try {
    const trust = toTrustMaterial(TrustedRoot.fromJSON(JSON.parse(trustedRoot)));
    // A private Sigstore may run without logs. A trusted time of signing is required in any case.
    const thresholds = {
      tlogThreshold: Math.min(trust.tlogs.length, 1),
      ctlogThreshold: Math.min(trust.ctlogs.length, 1),
    };
    return trust.certificateAuthorities.length > 0 ? new Verifier(trust, thresholds) : undefined;
  } catch {
    return undefined;
  }
}

function toEntity({ verificationMaterial = {}, ...envelope }: Envelope): ReturnType<typeof toSignedEntity> {
  const payload = Buffer.from(envelope.payload, 'base64');
  const messageDigest = { algorithm: 'SHA2_256', digest: toBase64(Buffer.from(sha256(payload), 'hex')) };
  const content =
    envelope.payloadType === SIMPLE_SIGNING
      ? { messageSignature: { messageDigest, signature: envelope.signatures[0]?.sig } }
      : { dsseEnvelope: envelope };
  const hasProofs = asArray(verificationMaterial.tlogEntries).every((entry) => dig(entry, 'inclusionProof'));
  const mediaType = hasProofs ? BUNDLE_WITH_PROOF : BUNDLE_WITH_PROMISE;
  return toSignedEntity(bundleFromJSON({ mediaType, verificationMaterial, ...content }), payload);
}

/** Undefined if `trustedRoot` is not the text of one. */
export function createKeylessSigner(
  name: string,
  expected: { readonly identity: string; readonly issuer: string },
  trustedRoot: string,
): Signer | undefined {
  const verifier = createVerifier(trustedRoot);
  if (!verifier) return undefined;
  return {
    name,
    check(envelope) {
      if (!envelope.verificationMaterial) return { isSigned: false, detail: 'it has no certificate' };
      try {
        // The library would read the identity as an unanchored regular expression, so it is compared here.
        const { subjectAlternativeName: identity = '', extensions } =
          verifier.verify(toEntity(envelope)).identity ?? {};
        const isSigned = matchesWildcards(expected.identity, identity) && extensions?.issuer === expected.issuer;
        return { isSigned, detail: `it is by ${identity} from ${extensions?.issuer}` };
      } catch (error) {
        return { isSigned: false, detail: `it does not verify under the trusted root: ${messageOf(error)}` };
      }
    },
  };
}
