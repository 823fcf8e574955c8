// Fetches what cosign has attached to a digest: bundles as referrers, and the older `.sig` and `.att` tags.
import { resolveError } from '../model/error';
import type { OciLookup } from '../model/ports/oci';
import { versionToTag } from '../targets/chart';
import { asArray, asString, dig } from '../util/collections';
import { tryParseJson } from '../util/json';
import type { AttestationBundle } from './bundle';
import { type Envelope, readSigstoreBundle, SIMPLE_SIGNING, toBase64, toEnvelope } from './envelope';
import { predicateToClaim } from './statement';

const BUNDLE = /^application\/vnd\.dev\.sigstore\.bundle[.+]/;
const DSSE = 'application/vnd.dsse.envelope.v1+json';

const readAnnotation = (annotated: unknown, key: string): string | undefined =>
  asString(dig(annotated, 'annotations', key));

/**
 * Whether an annotation marks a manifest or layer as something else, such as an SBOM or a scan, which need not be
 * downloaded. The annotation proves nothing: cosign 3.0 also labels provenance as a signature.
 */
function isIrrelevant(labelled: unknown): boolean {
  const type =
    readAnnotation(labelled, 'dev.sigstore.bundle.predicateType') ?? readAnnotation(labelled, 'predicateType');
  return type !== undefined && predicateToClaim(type) === undefined;
}

const parseJsonText = (text = '', encoding?: 'base64'): unknown => tryParseJson(Buffer.from(text, encoding));

/** Rekor's answer, as cosign's older tags keep it, in the form of a Sigstore bundle's log entry. */
function toLogEntry(answer: unknown): object {
  const body = asString(dig(answer, 'Payload', 'body'));
  const entry = parseJsonText(body, 'base64');
  return {
    logIndex: dig(answer, 'Payload', 'logIndex'),
    logId: { keyId: toBase64(Buffer.from(asString(dig(answer, 'Payload', 'logID')) ?? '', 'hex')) },
    kindVersion: { kind: dig(entry, 'kind'), version: dig(entry, 'apiVersion') },
    integratedTime: dig(answer, 'Payload', 'integratedTime'),
    inclusionPromise: { signedEntryTimestamp: dig(answer, 'SignedEntryTimestamp') },
    canonicalizedBody: body,
  };
}

/** The older tags keep a keyless signature's certificate, log entry and timestamp in annotations of its layer. */
function readVerificationMaterial(layer: unknown): object | undefined {
  const read = (key: string): string | undefined => readAnnotation(layer, `dev.sigstore.cosign/${key}`);
  const rawBytes = read('certificate')?.replace(/-----[^-]+-----|\s/g, '');
  if (!rawBytes) return undefined;
  const answer = parseJsonText(read('bundle'));
  const signedTimestamp = dig(parseJsonText(read('rfc3161timestamp')), 'SignedRFC3161Timestamp');
  return {
    x509CertificateChain: { certificates: [{ rawBytes }] },
    tlogEntries: answer ? [toLogEntry(answer)] : [],
    timestampVerificationData: { rfc3161Timestamps: signedTimestamp ? [{ signedTimestamp }] : [] },
  };
}

async function fetchEnvelope(oci: OciLookup, repository: string, layer: unknown): Promise<Envelope | undefined> {
  const [type = '', digest = ''] = ['mediaType', 'digest'].map((key) => asString(dig(layer, key)));
  if (isIrrelevant(layer) || !(BUNDLE.test(type) || type === DSSE || type === SIMPLE_SIGNING)) return undefined;
  const bytes = await oci.blob(repository, digest);
  if (BUNDLE.test(type)) return readSigstoreBundle(bytes);
  const signatures = [{ sig: readAnnotation(layer, 'dev.cosignproject.cosign/signature') }];
  const envelope = type === DSSE ? tryParseJson(bytes) : { payloadType: type, payload: toBase64(bytes), signatures };
  return toEnvelope(envelope, readVerificationMaterial(layer));
}

async function fetchEnvelopes(oci: OciLookup, repository: string, reference: string): Promise<Envelope[]> {
  const { data } = (await oci.manifest(repository, reference)) ?? {};
  const layers = isIrrelevant(data) ? [] : asArray(data?.layers);
  const envelopes = await Promise.all(layers.map((layer) => fetchEnvelope(oci, repository, layer)));
  return envelopes.flatMap((envelope) => envelope ?? []);
}

export async function fetchAttached(oci: OciLookup, repository: string, digest: string): Promise<AttestationBundle> {
  const tag = digest.replace(':', '-');
  const references = [...(await oci.referrers(repository, digest)), `${tag}.sig`, `${tag}.att`];
  const envelopes = await Promise.all(references.map((reference) => fetchEnvelopes(oci, repository, reference)));
  return { digest, envelopes: envelopes.flat() };
}

export async function fetchAttachedToChart(
  oci: OciLookup,
  repository: string,
  version: string,
): Promise<AttestationBundle> {
  const manifest = await oci.manifest(repository, versionToTag(version));
  if (!manifest) throw resolveError(`${repository} has no version ${version}`, 'check the version');
  const attached = await fetchAttached(oci, repository, manifest.digest);
  const config = asString(dig(manifest.data, 'config', 'digest'));
  if (config === undefined || attached.envelopes.length === 0) return attached;
  const chart = { manifest: toBase64(manifest.bytes), config: toBase64(await oci.blob(repository, config)) };
  return { ...attached, chart };
}
