// An attestation bundle holds the evidence for one pin, and is stored as a JSON file in the project. The file is
// untrusted: nothing in it counts unless it verifies.
import { asArray, asString, dig } from '../util/collections';
import { sha256 } from '../util/digest';
import { tryParseJson } from '../util/json';
import { type Envelope, toEnvelope } from './envelope';
import { type ModuleRelease, toRelease } from './ledger';
import { showSubject, type Subject, toShortName } from './subject';

/** A line of a ledger. `ledger` is that repository as `host/path`. */
export type RecordedRelease = ModuleRelease & { readonly ledger: string };

export interface AttestationBundle {
  /** The digest of what the registry serves for the pin. A git commit has none. */
  readonly digest?: string;
  /** A chart's manifest and config, in base64. They tie the signed digest to the chart's name and version. */
  readonly chart?: { readonly manifest: string; readonly config: string };
  readonly releases?: readonly RecordedRelease[];
  readonly envelopes: readonly Envelope[];
}

export const bundleFileName = (subject: Subject): string =>
  `${toShortName(subject).replace(/\W/g, '-').slice(0, 60)}-${sha256(showSubject(subject)).slice(0, 16)}.json`;

export function serializeBundle(subject: Subject, { digest, chart, releases, envelopes }: AttestationBundle): string {
  const data = { version: 1, subject: showSubject(subject), digest, chart, releases, envelopes };
  return `${JSON.stringify(data, null, 2)}\n`;
}

function toRecordedRelease(data: unknown): RecordedRelease[] {
  const [release, ledger] = [toRelease(data), asString(dig(data, 'ledger'))];
  return release && ledger !== undefined ? [{ ...release, ledger }] : [];
}

/** Undefined if the text is not a bundle. */
export function parseBundle(text: string): AttestationBundle | undefined {
  const data = tryParseJson(text);
  const [digest, releases] = [asString(dig(data, 'digest')), asArray(dig(data, 'releases')).flatMap(toRecordedRelease)];
  if (dig(data, 'version') !== 1 || (digest === undefined && releases.length === 0)) return undefined;
  const [manifest, config] = ['manifest', 'config'].map((key) => asString(dig(data, 'chart', key)));
  return {
    digest,
    chart: manifest !== undefined && config !== undefined ? { manifest, config } : undefined,
    releases: releases.length > 0 ? releases : undefined,
    envelopes: asArray(dig(data, 'envelopes')).flatMap((each) => toEnvelope(each) ?? []),
  };
}
