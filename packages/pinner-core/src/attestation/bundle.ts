// An attestation bundle holds the evidence for one pin, and is stored as a JSON file in the project. The file is
// untrusted: nothing in it counts unless it verifies.
import { createHash, type KeyObject } from 'node:crypto';
import { asArray, asString, dig } from '../util/collections';
import { nameOf } from '../util/paths';
import {
  type Claim,
  CLAIMS,
  type Envelope,
  isSignedBy,
  parseJsonBytes,
  proves,
  readStatement,
  toEnvelope,
} from './envelope';

/** The artifact that must be attested: a repository with a digest or, for a chart, a version. */
export type Subject = { readonly repository: string } & ({ readonly digest: string } | { readonly version: string });

export interface AttestationBundle {
  readonly digest: string;
  /** A chart's manifest and config, in base64. They tie the signed digest to the chart's name and version. */
  readonly chart?: { readonly manifest: string; readonly config: string };
  readonly envelopes: readonly Envelope[];
}

export interface TrustedKey {
  /** The key's name in messages. */
  readonly name: string;
  readonly key: KeyObject;
}

export const showSubject = (subject: Subject): string =>
  'digest' in subject ? `${subject.repository}@${subject.digest}` : `${subject.repository}:${subject.version}`;

const sha256 = (content: string | Buffer): string => createHash('sha256').update(content).digest('hex');

export const bundleFileName = (subject: Subject): string =>
  `${nameOf(subject.repository).replace(/\W/g, '-').slice(0, 60)}-${sha256(showSubject(subject)).slice(0, 16)}.json`;

export const serializeBundle = (subject: Subject, bundle: AttestationBundle): string =>
  `${JSON.stringify({ version: 1, subject: showSubject(subject), ...bundle }, null, 2)}\n`;

/** Undefined if the text is not a bundle. */
export function parseBundle(text: string): AttestationBundle | undefined {
  const data = parseJsonBytes(Buffer.from(text));
  const digest = asString(dig(data, 'digest'));
  if (dig(data, 'version') !== 1 || digest === undefined) return undefined;
  const [manifest, config] = ['manifest', 'config'].map((key) => asString(dig(data, 'chart', key)));
  const chart = manifest !== undefined && config !== undefined ? { manifest, config } : undefined;
  return { digest, chart, envelopes: asArray(dig(data, 'envelopes')).flatMap((each) => toEnvelope(each) ?? []) };
}

function matchesSubject(subject: Subject, { digest, chart }: AttestationBundle): boolean {
  if ('digest' in subject) return digest === subject.digest;
  const manifest = Buffer.from(chart?.manifest ?? '', 'base64');
  const config = Buffer.from(chart?.config ?? '', 'base64');
  const normalizeVersion = (version = ''): string => version.replace(/^v/, '').replaceAll('_', '+');
  const chartMetadata = parseJsonBytes(config);
  return (
    digest === `sha256:${sha256(manifest)}` &&
    dig(parseJsonBytes(manifest), 'config', 'digest') === `sha256:${sha256(config)}` &&
    dig(chartMetadata, 'name') === nameOf(subject.repository) &&
    normalizeVersion(asString(dig(chartMetadata, 'version'))) === normalizeVersion(subject.version)
  );
}

function findFailure(
  { digest, envelopes }: AttestationBundle,
  claim: Claim,
  { name, key }: TrustedKey,
): string | undefined {
  if (envelopes.some((envelope) => proves(envelope, claim, digest, key))) return undefined;
  const offered = envelopes.filter((envelope) => readStatement(envelope).claim === claim);
  if (offered.length === 0) return `it has no ${claim}`;
  return offered.some((envelope) => isSignedBy(envelope, key))
    ? `its ${claim} is for another digest`
    : `its ${claim} is not by ${name}`;
}

/** The reasons why a bundle does not attest its subject with every one of the keys. Empty if it does. */
export function verifyBundle(subject: Subject, bundle: AttestationBundle, keys: readonly TrustedKey[]): string[] {
  if (bundle.envelopes.length > 0 && !matchesSubject(subject, bundle)) {
    return [`${bundle.digest} is ${'digest' in subject ? 'another digest' : 'not this chart at this version'}`];
  }
  return [...new Set(keys.flatMap((key) => CLAIMS.flatMap((claim) => findFailure(bundle, claim, key) ?? [])))];
}

/** Reduces a bundle to one verified envelope for each claim and key. */
export function keepVerified(bundle: AttestationBundle, keys: readonly TrustedKey[]): AttestationBundle {
  const { digest, envelopes } = bundle;
  const needed = keys.flatMap(({ key }) =>
    CLAIMS.flatMap((claim) => envelopes.find((envelope) => proves(envelope, claim, digest, key)) ?? []),
  );
  return { ...bundle, envelopes: [...new Set(needed)] };
}
