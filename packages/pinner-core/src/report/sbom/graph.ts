// The inventory as a graph of packages, which each SBOM format prints in its own way.
import type { Contents, RecordedUse } from '../../model/contents';
import type { ReportedReference } from '../../model/report';
import { parseImage } from '../../targets/image-name';
import { compareText, remember } from '../../util/collections';
import { showPlace } from '../blocks';

export interface Package {
  /** Unique in the graph, and valid as an SPDX identifier. */
  readonly id: string;
  readonly name: string;
  /** Absent if nothing fixes it. */
  readonly version?: string;
  readonly purl?: string;
  readonly hash?: { readonly algorithm: 'SHA-1' | 'SHA-256' | 'SHA-512'; readonly hex: string };
  /** The statuses of its references, or `recorded` for what a pin pulls in. */
  readonly statuses: Set<string>;
  readonly requests: Set<string>;
  /** Where the workspace names it. Empty for what only a pin pulls in. */
  readonly places: Set<string>;
  /** Absent if the lock does not record what it pulls in. */
  uses?: Set<Package>;
}

const ALGORITHMS = new Map([
  [40, 'SHA-1'],
  [64, 'SHA-256'],
  [128, 'SHA-512'],
] as const) as ReadonlyMap<number, NonNullable<Package['hash']>['algorithm']>;

/** Reads a commit, an OCI digest, or an `h1:` digest, which is a SHA-256 in base64. */
function toHash(text = ''): Package['hash'] {
  const hex = text.startsWith('h1:')
    ? Buffer.from(text.slice(3), 'base64').toString('hex')
    : /(?:^|sha\d+:)([0-9a-f]+)$/i.exec(text)?.[1];
  const algorithm = ALGORITHMS.get(hex?.length ?? 0);
  return hex !== undefined && algorithm ? { algorithm, hex: hex.toLowerCase() } : undefined;
}

/** Each package appears once, however many references and pins lead to it. */
export function listPackages(references: readonly ReportedReference[]): Package[] {
  const byKey = new Map<string, Package>();
  const add = (
    fields: Pick<Package, 'name' | 'version' | 'purl' | 'hash'>,
    status: string,
    requested: string,
    contents?: Contents,
  ): Package => {
    const { name, version, purl, hash } = fields;
    const found = remember(
      byKey,
      JSON.stringify([purl ?? name, purl && version ? '' : (version ?? requested), hash]),
      () => ({
        ...fields,
        id: `Package-${byKey.size + 1}`,
        statuses: new Set<string>(),
        requests: new Set<string>(),
        places: new Set<string>(),
      }),
    );
    found.statuses.add(status);
    if (requested !== '') found.requests.add(requested);
    if (contents && contents.unread === undefined) found.uses ??= new Set();
    for (const use of contents?.uses ?? []) (found.uses ??= new Set()).add(addUse(use));
    return found;
  };
  const addUse = (use: RecordedUse): Package => {
    const { name, names, purl, resolved, commit, digest, requested } = use;
    const fields = {
      name: names[0] ?? name,
      version: resolved ?? commit ?? digest,
      purl,
      hash: toHash(digest ?? commit),
    };
    return add(fields, 'recorded', requested, use.kind === 'providers' || use.kind === 'images' ? undefined : use);
  };
  for (const reference of references) {
    const { name, source = name, pinned, ref, purl, status, requested, contents } = reference;
    const { tag, digest } = parseImage(pinned ?? '') ?? {};
    const hash = toHash(digest ?? contents?.digest ?? contents?.commit ?? pinned);
    add(
      { name: source || '(unnamed)', version: ref ?? tag ?? digest ?? pinned, purl, hash },
      status,
      requested,
      contents,
    ).places.add(showPlace(reference));
  }
  return [...byKey.values()].sort((a, b) => compareText(a.name, b.name));
}
