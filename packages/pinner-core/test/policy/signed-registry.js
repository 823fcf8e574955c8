// A mock OCI registry that holds what cosign would attach. Unlike docker-registry 2, it has the referrers API.
import { createHash, generateKeyPairSync, sign } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { onCleanup } from '../../../../testing/jest.mjs';

export const HOST = 'reg.example.test';
export const SIGNATURE = 'https://sigstore.dev/cosign/sign/v1';
export const PROVENANCE = 'https://slsa.dev/provenance/v1';

const IN_TOTO = 'application/vnd.in-toto+json';
const MANIFEST = 'application/vnd.oci.image.manifest.v1+json';

export function keyPair(type = 'ec', options = { namedCurve: 'P-256' }, hash = 'sha256') {
  const { publicKey, privateKey } = generateKeyPairSync(type, options);
  return {
    pem: publicKey.export({ type: 'spki', format: 'pem' }),
    secret: privateKey.export({ type: 'pkcs8', format: 'pem' }),
    sign: (text) => sign(hash, Buffer.from(text), privateKey).toString('base64'),
  };
}

export function envelope(key, predicateType, digest) {
  const statement = JSON.stringify({ subject: [{ digest: { sha256: digest.split(':')[1] } }], predicateType });
  const sig = key.sign(`DSSEv1 ${IN_TOTO.length} ${IN_TOTO} ${statement.length} ${statement}`);
  return { payloadType: IN_TOTO, payload: Buffer.from(statement).toString('base64'), signatures: [{ sig }] };
}

/**
 * Every repository name serves the same content. `route` says how signatures are published: through the `referrers`
 * API, under the `fallback` tag, or under cosign's `legacy` tags.
 */
export class SignedRegistry {
  requests = [];
  #content = new Map();
  #referrers = new Map();

  static async start(route = 'referrers') {
    const registry = Object.assign(new SignedRegistry(), { route });
    const server = createServer((request, response) => {
      const [status, body, headers] = registry.#answer(new URL(request.url, 'http://registry'));
      response.writeHead(status, { 'content-type': MANIFEST, ...headers }).end(body);
    }).listen(0, '127.0.0.1');
    await once(server, 'listening');
    onCleanup(() => server.close().closeAllConnections());
    return Object.assign(registry, { env: { PINNER_MIRRORS: `${HOST}=http://127.0.0.1:${server.address().port}` } });
  }

  /** Pushes an artifact under a tag, and gives its digest. */
  push(tag, config = { tag }, more = {}) {
    return this.#put({ schemaVersion: 2, config: { digest: this.#put(config) }, layers: [], ...more }, tag);
  }

  /** Attaches a signed statement to `digest`. The statement's subject is `about`, which may be another digest. */
  attach(digest, key, type, about = digest) {
    const tag = digest.replace(':', '-');
    if (this.route === 'legacy') return this.#attachLegacy(tag, key, type, about);
    const layer = {
      mediaType: 'application/vnd.dev.sigstore.bundle.v0.3+json',
      digest: this.#put({ dsseEnvelope: envelope(key, type, about) }),
    };
    // As cosign 3.0 does, label everything as a signature.
    const annotations = { 'dev.sigstore.bundle.predicateType': SIGNATURE };
    const entry = { digest: this.push(undefined, {}, { layers: [layer], annotations }) };
    const manifests = [...(this.#referrers.get(digest) ?? []), entry];
    this.#referrers.set(digest, manifests);
    if (this.route === 'fallback') this.#put({ schemaVersion: 2, manifests }, tag);
  }

  /** Pushes an artifact, and attaches a signature and a provenance statement from each key. */
  release(tag, keys, config) {
    const digest = this.push(tag, config);
    for (const key of keys) for (const type of [SIGNATURE, PROVENANCE]) this.attach(digest, key, type);
    return digest;
  }

  #attachLegacy(tag, key, type, about) {
    const claim = {
      critical: { type: 'cosign container image signature', image: { 'docker-manifest-digest': about } },
    };
    const [name, layer] =
      type === SIGNATURE
        ? [
            `${tag}.sig`,
            {
              mediaType: 'application/vnd.dev.cosign.simplesigning.v1+json',
              digest: this.#put(claim),
              annotations: { 'dev.cosignproject.cosign/signature': key.sign(JSON.stringify(claim)) },
            },
          ]
        : [
            `${tag}.att`,
            { mediaType: 'application/vnd.dsse.envelope.v1+json', digest: this.#put(envelope(key, type, about)) },
          ];
    const { layers = [] } = JSON.parse(this.#content.get(name) ?? '{}');
    this.push(name, {}, { layers: [...layers, layer] });
  }

  #put(data, tag) {
    const text = JSON.stringify(data);
    const digest = `sha256:${createHash('sha256').update(text).digest('hex')}`;
    for (const name of [digest, tag ?? digest]) this.#content.set(name, text);
    return digest;
  }

  #answer({ pathname, searchParams }) {
    this.requests.push(pathname);
    const [kind, name] = pathname.split('/').slice(-2);
    if (kind === 'tags')
      return [200, JSON.stringify({ tags: [...this.#content.keys()].filter((tag) => /^\d/.test(tag)) })];
    if (kind !== 'referrers') return this.#content.has(name) ? [200, this.#content.get(name)] : [404, ''];
    if (this.route !== 'referrers') return [404, ''];
    // One entry a page.
    const [all, page] = [this.#referrers.get(name) ?? [], Number(searchParams.get('page'))];
    const link = page + 1 < all.length ? { link: `<${pathname}?page=${page + 1}>; rel="next"` } : {};
    return [200, JSON.stringify({ schemaVersion: 2, manifests: all.slice(page, page + 1) }), link];
  }
}
