// Stand-ins on loopback for the services that the real cosign signs with: Fulcio, Rekor and Vault.
import { createHash, generateKeyPairSync } from 'node:crypto';
import { text } from 'node:stream/consumers';
import { p256 } from '@noble/curves/nist.js';
import { fulcioHandler, initializeCA, initializeCTLog, initializeTLog, rekorHandler } from '@sigstore/mock';
import { serve } from '../../packages/pinner-core/test/support/http';

const newKeys = () => generateKeyPairSync('ec', { namedCurve: 'P-256' });
const base64 = (bytes) => Buffer.from(bytes).toString('base64');
const sha256 = (bytes, encoding) => createHash('sha256').update(bytes).digest(encoding);

/** `answer` gets the path, the body and the headers, and gives `{ statusCode, response }` or nothing for a 404. */
async function serveJson(answer) {
  const { url } = await serve(async (request, reply) => {
    const { statusCode = 404, response = '{}' } =
      (await answer(request.url, await text(request), request.headers)) ?? {};
    // Rekor's client finds the new entry by its ETag.
    const [etag = ''] = Object.keys(JSON.parse(response));
    reply.writeHead(statusCode, { 'content-type': 'application/json', etag }).end(response);
  });
  return url;
}

/** Gives the address of a Vault that has one key, named `release`. */
export function startTransitEngine(publicPem, privateKey) {
  const ok = (data) => ({ statusCode: 200, response: JSON.stringify({ data }) });
  const secret = new Uint8Array(Buffer.from(privateKey.export({ format: 'jwk' }).d, 'base64url'));
  return serveJson((path, body) => {
    if (path === '/v1/transit/keys/release')
      return ok({ type: 'ecdsa-p256', latest_version: 1, keys: { 1: { name: 'P-256', public_key: publicPem } } });
    if (!path.startsWith('/v1/transit/sign/release')) return undefined;
    const hash = new Uint8Array(Buffer.from(JSON.parse(body).input, 'base64'));
    return ok({ signature: `vault:v1:${base64(p256.sign(hash, secret, { prehash: false, format: 'der' }))}` });
  });
}

/** Rekor logs the hashes of a DSSE envelope, and not the envelope that it is sent. */
function toLoggedEntry(body) {
  const entry = JSON.parse(body);
  if (entry.kind !== 'dsse') return body;
  const { envelope, verifiers } = entry.spec.proposedContent;
  const { payload, signatures } = JSON.parse(envelope);
  const hash = (bytes) => ({ algorithm: 'sha256', value: sha256(bytes, 'hex') });
  const spec = {
    envelopeHash: hash(envelope),
    payloadHash: hash(Buffer.from(payload, 'base64')),
    signatures: [{ signature: signatures[0].sig, verifier: verifiers[0] }],
  };
  return JSON.stringify({ ...entry, spec });
}

/** A certificate authority and a transparency log, with their trusted root and the signing config that names them. */
export async function startSigstore() {
  const ctLog = await initializeCTLog(newKeys());
  const authority = await initializeCA(newKeys(), ctLog);
  const fulcio = fulcioHandler(authority, { subjectClaim: 'email' });
  // The library wants the token in the body and answers 201. cosign sends it in a header, and expects 200.
  const issue = async (body, { authorization }) => {
    const credentials = { oidcIdentityToken: authorization.replace('Bearer ', '') };
    return { ...(await fulcio.fn(JSON.stringify({ ...JSON.parse(body), credentials }))), statusCode: 200 };
  };
  const handlers = [{ path: fulcio.path, fn: issue }];
  const url = await serveJson((path, body, headers) =>
    handlers.find((each) => each.path === path)?.fn(toLoggedEntry(body), headers),
  );
  const log = await initializeTLog(url, newKeys());
  handlers.push(rekorHandler(log));

  const validFor = { start: '2020-01-01T00:00:00Z' };
  const describeLog = ({ publicKey }) => ({
    baseUrl: url,
    hashAlgorithm: 'SHA2_256',
    publicKey: { rawBytes: base64(publicKey), keyDetails: 'PKIX_ECDSA_P256_SHA_256', validFor },
    logId: { keyId: sha256(publicKey, 'base64') },
  });
  const certificates = [{ rawBytes: base64(authority.rootCertificate.buffer) }];
  const service = [{ url, majorApiVersion: 1, validFor, operator: 'test' }];
  return {
    url,
    authority,
    log,
    trustedRoot: JSON.stringify({
      mediaType: 'application/vnd.dev.sigstore.trustedroot+json;version=0.1',
      tlogs: [describeLog(log)],
      ctlogs: [describeLog(ctLog)],
      certificateAuthorities: [{ uri: url, certChain: { certificates }, validFor }],
    }),
    signingConfig: JSON.stringify({
      mediaType: 'application/vnd.dev.sigstore.signingconfig.v0.2+json',
      caUrls: service,
      rekorTlogUrls: service,
      rekorTlogConfig: { selector: 'ANY' },
    }),
  };
}

/** An OIDC token, which the stand-in for Fulcio takes without checking its signature. */
export function identityToken(email, iss) {
  const claims = { iss, sub: email, email, email_verified: true, exp: Math.floor(Date.now() / 1000) + 3600 };
  return [{ alg: 'ES256' }, claims, 'unsigned']
    .map((part) => Buffer.from(JSON.stringify(part)).toString('base64url'))
    .join('.');
}
