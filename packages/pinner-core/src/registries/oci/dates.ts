// The distribution protocol has no dates. Docker Hub's own API has, and a publisher may write one into a manifest.
import { parse } from 'jsonc-parser';
import { expectJson, type Http } from '../../host/http';
import type { OciLookup } from '../../model/ports/oci';
import { type ReleaseDate, toReleaseDate } from '../../model/release';
import { asArray, asString, dig } from '../../util/collections';

const [DOCKER_HUB, DOCKER_HUB_API] = ['docker.io', 'hub.docker.com'];
const CREATED = 'org.opencontainers.image.created';
const IMAGE_CONFIG = /^application\/vnd\.(oci\.image\.config|docker\.container\.image)\.v1\+json$/;

/** Undefined for another registry, for a private repository, and if the tag has moved on from the digest. */
export async function findPushDate(
  http: Http,
  repository: string,
  tag: string,
  digest: string,
): Promise<ReleaseDate | undefined> {
  if (!repository.startsWith(`${DOCKER_HUB}/`) || !http.mayAskCompanion(DOCKER_HUB, DOCKER_HUB_API)) return undefined;
  const path = `${repository.slice(DOCKER_HUB.length)}/tags/${encodeURIComponent(tag)}`;
  const response = await http.fetch(`https://${DOCKER_HUB_API}/v2/repositories${path}`);
  if (response.status !== 200) return undefined;
  const data = expectJson(response, { subject: `the tag ${tag}`, loginHint: 'check the proxy' });
  return (dig(data, 'digest') ?? digest) === digest
    ? toReleaseDate(dig(data, 'tag_last_pushed'), 'registry')
    : undefined;
}

/** An index goes by its own annotation, or else by its first image. */
export async function findCreationDate(
  oci: OciLookup,
  repository: string,
  digest: string,
): Promise<ReleaseDate | undefined> {
  const top = (await oci.manifest(repository, digest))?.data;
  const readAnnotation = (data: unknown): ReleaseDate | undefined =>
    toReleaseDate(dig(data, 'annotations', CREATED), 'publisher');
  const first = asString(dig(asArray(top?.manifests)[0], 'digest'));
  if (first !== undefined && readAnnotation(top)) return readAnnotation(top);
  const manifest = first === undefined ? top : (await oci.manifest(repository, first))?.data;
  const isImage = IMAGE_CONFIG.test(asString(dig(manifest, 'config', 'mediaType')) ?? '');
  const config = isImage ? await oci.blob(repository, asString(dig(manifest, 'config', 'digest')) ?? '') : undefined;
  const created = config && toReleaseDate(dig(parse(new TextDecoder().decode(config)), 'created'), 'publisher');
  return created ?? readAnnotation(manifest);
}
