import { createHash } from 'node:crypto';
import type { Environment } from '../../host/environment';
import { expectJson, expectOk, type Http, type HttpResponse } from '../../host/http';
import { resolveError } from '../../model/error';
import type { OciLookup, OciManifest } from '../../model/ports/oci';
import type { ReleaseDate } from '../../model/release';
import { asArray, asString, dig, isRecord, remember, unique } from '../../util/collections';
import { Connection } from './connection';
import { findCreationDate, findPushDate } from './dates';
import { listTags, readPages } from './pages';

/** Unless all four types are accepted, a registry may return one platform's manifest instead of the index. */
const MANIFEST_TYPES = [
  'application/vnd.oci.image.index.v1+json',
  'application/vnd.docker.distribution.manifest.list.v2+json',
  'application/vnd.oci.image.manifest.v1+json',
  'application/vnd.docker.distribution.manifest.v2+json',
];
const ACCEPT = { accept: MANIFEST_TYPES.join(', ') };
const MANIFEST_BYTES = 4 * 1024 * 1024;
/** The specification says 404, but registries without the referrers API also return the other codes. */
const NO_REFERRERS_API = new Set([400, 404, 405, 406]);
const DIGEST = /^(sha256|sha512):[0-9a-f]{64,128}$/;
const REPOSITORY = /^([\w.:[\]-]+)\/(\w[\w.-]*(?:\/\w[\w.-]*)*)$/;

const computeDigest = (bytes: Buffer, expected = ''): string => {
  const algorithm = DIGEST.exec(expected)?.[1] ?? 'sha256';
  return `${algorithm}:${createHash(algorithm).update(bytes).digest('hex')}`;
};

const isManifest = (data: unknown): data is Record<string, unknown> =>
  isRecord(data) && data.schemaVersion === 2 && (Array.isArray(data.manifests) || isRecord(data.config));

/** A client of the OCI distribution protocol, for images, charts and modules. */
export class OciClient implements OciLookup {
  private readonly connections = new Map<string, Connection>();
  private readonly digests = new Map<string, Promise<string | undefined>>();
  private readonly manifests = new Map<string, Promise<OciManifest | undefined>>();
  private readonly dates = new Map<string, Promise<ReleaseDate | undefined>>();
  private readonly tagLists = new Map<string, Promise<readonly string[]>>();

  constructor(
    private readonly http: Http,
    private readonly env: Environment,
    private readonly actions?: 'pull,push',
  ) {}

  async digest(repository: string, tag: string): Promise<string> {
    const digest = await this.findDigest(repository, tag);
    if (digest !== undefined) return digest;
    const [connection, name] = this.connect(repository);
    const hint = `check the name and the tag; if it is private, ${connection.describeRequest(name).loginHint}`;
    throw resolveError(`${connection.host} has no ${name}:${tag} (404)`, hint);
  }

  async has(repository: string, reference: string): Promise<boolean> {
    return (await this.findDigest(repository, reference)) !== undefined;
  }

  manifest(repository: string, reference: string): Promise<OciManifest | undefined> {
    return remember(this.manifests, `${repository} ${reference}`, async () => {
      const response = await this.requestManifest('GET', repository, reference);
      if (response.status === 404) return undefined;
      const [connection] = this.connect(repository);
      const data = expectJson(response, connection.describeRequest(`the manifest of ${repository}:${reference}`));
      if (!isManifest(data)) {
        throw resolveError(
          `${connection.host} did not answer with a manifest`,
          'a proxy or a sign-in page may be in the way',
        );
      }
      const digest = computeDigest(response.body, reference);
      if (DIGEST.test(reference) && digest !== reference)
        throw resolveError(`${connection.host} sent other bytes for ${reference}`);
      return { digest, bytes: response.body, data };
    });
  }

  async blob(repository: string, digest: string): Promise<Uint8Array> {
    const [connection, name] = this.connect(repository);
    if (!DIGEST.test(digest)) throw resolveError(`${connection.host} names a blob "${digest}", which is not a digest`);
    const { body } = expectOk(
      await connection.request(name, `blobs/${digest}`),
      connection.describeRequest(`blob ${digest}`),
    );
    if (computeDigest(body, digest) !== digest) throw resolveError(`${connection.host} sent other bytes for ${digest}`);
    return body;
  }

  findDate(repository: string, digest: string, tag = 'latest'): Promise<ReleaseDate | undefined> {
    return remember(
      this.dates,
      `${repository} ${digest} ${tag}`,
      async () =>
        (await findPushDate(this.http, repository, tag, digest)) ?? findCreationDate(this, repository, digest),
    );
  }

  tags(repository: string): Promise<readonly string[]> {
    return remember(this.tagLists, repository, () => listTags(...this.connect(repository)));
  }

  async referrers(repository: string, digest: string): Promise<readonly string[]> {
    const [connection, name] = this.connect(repository);
    if (!DIGEST.test(digest)) throw resolveError(`${digest} is not a digest`, 'check the reference');
    const indexes: unknown[] = [];
    for await (const response of readPages(connection, name, `referrers/${digest}`)) {
      if (indexes.length === 0 && NO_REFERRERS_API.has(response.status)) break;
      indexes.push(expectJson(response, connection.describeRequest(`the referrers of ${repository}@${digest}`)));
    }
    // A registry without the referrers API keeps the list under a fallback tag. Always read that tag too, since a copy
    // or an upgrade carries it into a registry that has the API.
    indexes.push((await this.manifest(repository, digest.replace(':', '-').slice(0, 71)))?.data);
    const entries = indexes.flatMap((index) => asArray(dig(index, 'manifests')));
    return unique(entries.map((entry) => asString(dig(entry, 'digest')) ?? '')).filter((each) => DIGEST.test(each));
  }

  /**
   * Tries HEAD first, since it does not count against Docker Hub's pull limit. The digest header is trusted only if the
   * content type is a manifest's.
   */
  private findDigest(repository: string, reference: string): Promise<string | undefined> {
    return remember(this.digests, `${repository} ${reference}`, async () => {
      const response = await this.requestManifest('HEAD', repository, reference);
      const [digest = '', type = ''] = [
        response.header('docker-content-digest'),
        response.header('content-type')?.split(';')[0],
      ];
      if (response.status === 200 && DIGEST.test(digest) && MANIFEST_TYPES.includes(type)) return digest;
      return (await this.manifest(repository, reference))?.digest;
    });
  }

  private requestManifest(method: 'HEAD' | 'GET', repository: string, reference: string): Promise<HttpResponse> {
    const [connection, name] = this.connect(repository);
    if (!/^\w[\w.:-]*$/.test(reference))
      throw resolveError(`${reference} is not a tag or a digest`, 'check the reference');
    return connection.request(name, `manifests/${reference}`, { method, headers: ACCEPT, maxBytes: MANIFEST_BYTES });
  }

  protected connect(repository: string): [connection: Connection, name: string] {
    const [, host, name] = REPOSITORY.exec(repository) ?? [];
    if (host === undefined || name === undefined || !URL.canParse(`https://${host}`)) {
      throw resolveError(`${repository} is not the address of an OCI repository`, 'write it as host/path');
    }
    return [remember(this.connections, host, () => new Connection(this.http, host, this.env, this.actions)), name];
  }
}
