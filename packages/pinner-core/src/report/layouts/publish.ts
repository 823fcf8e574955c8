// What `publish` and `verify-release` print.
import type { PublishedRelease, PublishReport, VerifyReport } from '../../model/report';
import { type Block, sentences } from '../blocks';
import { findingRow } from '../listing';
import { showSome } from '../wording';

const MAX_REASONS = 3;

const VERBS = {
  published: ['Published', 'Would publish'],
  signed: ['Signed', 'Would sign'],
  completed: ['Completed', 'Would complete'],
} as const;

/** Lines of a name and a value, for the values that are known. */
const listFacts = (facts: readonly (readonly [name: string, value: string | undefined])[]): string[] =>
  facts.flatMap(([name, value]) => (value ? `${name.padEnd(10)} ${value}` : []));

function describeRelease(release: PublishedRelease, dryRun: boolean, verbose: boolean): Block[] {
  const { module, version, status, previous, bump, reasons = [], locations, signedBy } = release;
  if (status === 'unchanged') return [];
  const items = listFacts([
    [bump ?? 'reason', showSome(reasons, verbose ? Infinity : MAX_REASONS, '; ')],
    ...locations.map((location) => ['at', location] as const),
    ['signed by', signedBy],
  ]);
  const title = `${VERBS[status][dryRun ? 1 : 0]} ${module} ${version}${previous ? ` (was ${previous})` : ''}:`;
  return [{ type: 'list', title, items }];
}

export function layOutPublish({ releases, registry }: PublishReport, dryRun: boolean, verbose: boolean): Block[] {
  const unchanged = releases.filter(({ status }) => status === 'unchanged');
  const isIdle = unchanged.length === releases.length;
  const header = isIdle ? undefined : registry?.header;
  return [
    ...releases.flatMap((release) => describeRelease(release, dryRun, verbose)),
    { type: 'list', title: 'Unchanged:', items: unchanged.map(({ module, version }) => `${module} ${version}`) },
    sentences(
      isIdle && 'Nothing to publish.',
      header &&
        `For Terraform, the registry's web server must send \`${header.name}: ${header.value}\` with \`${header.paths}\`. OpenTofu needs no header.`,
    ),
  ];
}

export function layOutVerification({ release, findings }: VerifyReport): Block[] {
  if (!release) return [{ type: 'rows', rows: findings.map(findingRow) }];
  const { source, version, signedBy, builder, repository, commit, module, digest, pinned, time, ledger } = release;
  const items = listFacts([
    ...signedBy.map((signer) => ['signed by', signer] as const),
    ['built by', builder],
    ['from', repository],
    ['folder', module],
    ['commit', commit],
    ['digest', pinned.includes(':') ? pinned : digest],
    ['released', time],
    ['ledger', ledger],
  ]);
  return [{ type: 'list', title: `${source} ${version} is attested:`, items }];
}
