// Fetches what cosign has attached to a digest: bundles as referrers, and the older `.sig` and `.att` tags.
import { resolveError } from '../model/error';
import type { OciLookup } from '../model/ports/oci';
import { versionToTag } from '../targets/chart';
import { asArray, asString, dig } from '../util/collections';
import type { AttestationBundle, Subject } from './bundle';
import { type Envelope, parseJsonBytes, predicateToClaim, SIMPLE_SIGNING, toEnvelope } from './envelope';

const BUNDLE = /^application\/vnd\.dev\.sigstore\.bundle[.+]/;
const DSSE = 'application/vnd.dsse.envelope.v1+json';

const base64 = (bytes: Uint8Array): string => Buffer.from(bytes).toString('base64');

/**
 * Whether an annotation marks a manifest or layer as something else, such as an SBOM or a scan, which need not be
 * downloaded. The annotation proves nothing: cosign 3.0 also labels provenance as a signature.
 */
function isIrrelevant(labelled: unknown): boolean {
  const [type] = ['dev.sigstore.bundle.predicateType', 'predicateType'].flatMap(
    (key) => asString(dig(labelled, 'annotations', key)) ?? [],
  );
  return type !== undefined && predicateToClaim(type) === undefined;
}

async function fetchEnvelope(oci: OciLookup, repository: string, layer: unknown): Promise<Envelope | undefined> {
  const [type = '', digest = ''] = ['mediaType', 'digest'].map((key) => asString(dig(layer, key)));
  if (isIrrelevant(layer) || !(BUNDLE.test(type) || type === DSSE || type === SIMPLE_SIGNING)) return undefined;
  const bytes = await oci.blob(repository, digest);
  if (type === DSSE) return toEnvelope(parseJsonBytes(bytes));
  if (type !== SIMPLE_SIGNING) return toEnvelope(dig(parseJsonBytes(bytes), 'dsseEnvelope'));
  const sig = dig(layer, 'annotations', 'dev.cosignproject.cosign/signature');
  return toEnvelope({ payloadType: type, payload: base64(bytes), signatures: [{ sig }] });
}

async function fetchEnvelopes(oci: OciLookup, repository: string, reference: string): Promise<Envelope[]> {
  const { data } = (await oci.manifest(repository, reference)) ?? {};
  const layers = isIrrelevant(data) ? [] : asArray(data?.layers);
  const envelopes = await Promise.all(layers.map((layer) => fetchEnvelope(oci, repository, layer)));
  return envelopes.flatMap((envelope) => envelope ?? []);
}

async function fetchAttached(oci: OciLookup, repository: string, digest: string): Promise<Envelope[]> {
  const tag = digest.replace(':', '-');
  const references = [...(await oci.referrers(repository, digest)), `${tag}.sig`, `${tag}.att`];
  return (await Promise.all(references.map((reference) => fetchEnvelopes(oci, repository, reference)))).flat();
}

/** Everything that the registry offers for a subject, not yet verified. */
export async function fetchAttestations(oci: OciLookup, subject: Subject): Promise<AttestationBundle> {
  const { repository } = subject;
  if ('digest' in subject)
    return { digest: subject.digest, envelopes: await fetchAttached(oci, repository, subject.digest) };

  const manifest = await oci.manifest(repository, versionToTag(subject.version));
  if (!manifest) throw resolveError(`${repository} has no version ${subject.version}`, 'check the version');
  const { digest, bytes, data } = manifest;
  const envelopes = await fetchAttached(oci, repository, digest);
  const config = asString(dig(data, 'config', 'digest'));
  if (config === undefined || envelopes.length === 0) return { digest, envelopes };
  return { digest, chart: { manifest: base64(bytes), config: base64(await oci.blob(repository, config)) }, envelopes };
}
