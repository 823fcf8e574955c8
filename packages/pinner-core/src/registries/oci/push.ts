import type { Environment } from '../../host/environment';
import { expectOk, type Http, type HttpResponse, parseUrl } from '../../host/http';
import { resolveError } from '../../model/error';
import { asArray, asString, dig, uniqueBy } from '../../util/collections';
import { toDigest } from '../../util/digest';
import { OciClient } from '.';

export const OCI_MANIFEST = 'application/vnd.oci.image.manifest.v1+json';
const OCI_INDEX = 'application/vnd.oci.image.index.v1+json';

export interface Descriptor {
  readonly mediaType: string;
  readonly digest: string;
  readonly size: number;
  readonly artifactType?: string;
  readonly annotations?: Readonly<Record<string, string>>;
}

export const describeContent = (mediaType: string, content: Uint8Array): Descriptor => ({
  mediaType,
  digest: toDigest(content),
  size: content.length,
});

/** The push side of the OCI distribution protocol. Its inherited lookups remember their answers, also after a push. */
export class OciPusher extends OciClient {
  constructor(http: Http, env: Environment) {
    super(http, env, 'pull,push');
  }

  /** Uploads the blob even if the registry has it, so that a login without push rights fails here. */
  async pushBlob(repository: string, body: Uint8Array): Promise<void> {
    const [connection, name] = this.connect(repository);
    const started = this.expectAccepted(
      repository,
      await connection.request(name, 'blobs/uploads/', { method: 'POST' }),
    );
    const location = started.header('location');
    if (location === undefined) throw resolveError(`${connection.host} returned no upload URL`);
    const url = parseUrl(location, started.url);
    url.search += `${url.search ? '&' : ''}digest=${toDigest(body)}`;
    const headers = { 'content-type': 'application/octet-stream' };
    this.expectAccepted(repository, await connection.request(name, url, { method: 'PUT', headers, body }));
  }

  /** `reference` is a tag, or the manifest's own digest. */
  async pushManifest(
    repository: string,
    reference: string,
    body: Uint8Array,
    type = OCI_MANIFEST,
  ): Promise<HttpResponse> {
    const [connection, name] = this.connect(repository);
    const request = { method: 'PUT', headers: { 'content-type': type }, body } as const;
    return this.expectAccepted(repository, await connection.request(name, `manifests/${reference}`, request));
  }

  /** Pushes manifests whose `subject` is this digest. A registry without the referrers API gets a tag that lists them. */
  async pushReferrers(
    repository: string,
    subject: string,
    referrers: readonly { readonly descriptor: Descriptor; readonly manifest: Uint8Array }[],
  ): Promise<void> {
    const unlisted: Descriptor[] = [];
    for (const { descriptor, manifest } of referrers) {
      const response = await this.pushManifest(repository, descriptor.digest, manifest);
      if (response.header('oci-subject') === undefined) unlisted.push(descriptor);
    }
    if (unlisted.length === 0) return;
    const tag = subject.replace(':', '-');
    const listed = asArray((await this.manifest(repository, tag))?.data.manifests);
    const manifests = uniqueBy([...listed, ...unlisted], (each) => asString(dig(each, 'digest')) ?? '');
    const index = JSON.stringify({ schemaVersion: 2, mediaType: OCI_INDEX, manifests });
    await this.pushManifest(repository, tag, Buffer.from(index), OCI_INDEX);
  }

  private expectAccepted(repository: string, response: HttpResponse): HttpResponse {
    const [connection] = this.connect(repository);
    // A registry says why it refuses, such as a quota or an immutable tag, in the first of its `errors`.
    const cause = /"message"\s*:\s*"([^"]+)"/.exec(response.body.toString('utf8', 0, 2000))?.[1];
    return expectOk(response, connection.describeRequest(`a push to ${repository}${cause ? ` (${cause})` : ''}`));
  }
}
