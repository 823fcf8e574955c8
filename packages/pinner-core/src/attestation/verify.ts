// Decides whether a bundle attests its subject. Nothing here contacts a host.
import { toGitAddress } from '../targets/git-address';
import { asString, dig, unique } from '../util/collections';
import { toDigest } from '../util/digest';
import { matchesAddress } from '../util/hosts';
import { tryParseJson } from '../util/json';
import { nameOf } from '../util/paths';
import { matchesWildcards } from '../util/wildcards';
import type { AttestationBundle, RecordedRelease } from './bundle';
import type { Envelope } from './envelope';
import { formatRelease, showRelease } from './ledger';
import { type Provenance, readProvenance, toRepositoryName } from './provenance';
import type { Signer } from './signer';
import { type Claim, readStatement, type Statement } from './statement';
import { recordsSubject, type Subject } from './subject';

/** What one `[[attest]]` rule demands of a subject. */
export interface Requirement {
  readonly signer: Signer;
  /** Absent if a signature is enough. Its members are patterns. */
  readonly provenance?: Pick<Provenance, 'builder' | 'repository'>;
  /** The address of the git repository whose ledger must record the subject. */
  readonly ledger?: string;
}

export interface Verdict {
  /** Why the subject is not attested. Empty if it is. */
  readonly failures: readonly string[];
  /** The parts of the bundle that verified and were needed. */
  readonly envelopes: readonly Envelope[];
  readonly releases: readonly RecordedRelease[];
}

/** Says how a statement is about something else than the subject, in words that continue "its signature". */
type FindMismatch = (statement: Statement) => string | undefined;

const fail = (failure: string): Verdict => ({ failures: [failure], envelopes: [], releases: [] });

const mergeVerdicts = (verdicts: readonly Verdict[]): Verdict => ({
  failures: unique(verdicts.flatMap(({ failures }) => failures)),
  envelopes: unique(verdicts.flatMap(({ envelopes }) => envelopes)),
  releases: unique(verdicts.flatMap(({ releases }) => releases)),
});

function findUnmetDemand({ predicate }: Statement, demands: Requirement['provenance'] = {}): string | undefined {
  const { builder, repository } = readProvenance(predicate);
  const describe = (key: string, found: string | undefined, wanted: string): string =>
    `names ${found === undefined ? `no ${key}` : `the ${key} ${found}`}, and the rule demands ${wanted}`;
  if (demands.builder !== undefined && !(builder && matchesWildcards(demands.builder, builder)))
    return describe('builder', builder, demands.builder);
  if (
    demands.repository !== undefined &&
    !(repository && matchesAddress(toRepositoryName(demands.repository), repository))
  )
    return describe('repository', repository, demands.repository);
  return undefined;
}

function verifyClaim(
  envelopes: readonly Envelope[],
  claim: Claim,
  { signer, provenance }: Requirement,
  findMismatch: FindMismatch,
): Verdict {
  const [faults, details]: [string[], string[]] = [[], []];
  const offered = envelopes.filter((envelope) => readStatement(envelope).claim === claim);
  for (const envelope of offered) {
    const [{ isSigned, detail }, statement] = [signer.check(envelope), readStatement(envelope)];
    if (!isSigned) {
      if (detail !== undefined) details.push(detail);
      continue;
    }
    const fault = findMismatch(statement) ?? findUnmetDemand(statement, claim === 'signature' ? {} : provenance);
    if (fault === undefined) return { failures: [], envelopes: [envelope], releases: [] };
    faults.push(fault);
  }
  if (offered.length === 0) return fail(`it has no ${claim}`);
  return fail(`its ${claim} ${faults[0] ?? `is not by ${signer.name}${details[0] ? ` (${details[0]})` : ''}`}`);
}

function verifyClaims(envelopes: readonly Envelope[], requirement: Requirement, findMismatch: FindMismatch): Verdict {
  const claims: Claim[] = requirement.provenance ? ['signature', 'SLSA provenance'] : ['signature'];
  return mergeVerdicts(claims.map((claim) => verifyClaim(envelopes, claim, requirement, findMismatch)));
}

function isChartAtVersion(repository: string, version: string, { digest, chart }: AttestationBundle): boolean {
  const manifest = Buffer.from(chart?.manifest ?? '', 'base64');
  const config = Buffer.from(chart?.config ?? '', 'base64');
  const normalizeVersion = (text = ''): string => text.replace(/^v/, '').replaceAll('_', '+');
  const chartMetadata = tryParseJson(config);
  return (
    digest === toDigest(manifest) &&
    dig(tryParseJson(manifest), 'config', 'digest') === toDigest(config) &&
    dig(chartMetadata, 'name') === nameOf(repository) &&
    normalizeVersion(asString(dig(chartMetadata, 'version'))) === normalizeVersion(version)
  );
}

/** For a rule without a ledger: the statements must be about the digest of the subject's OCI manifest. */
function verifyDigest(subject: Subject, bundle: AttestationBundle, requirement: Requirement): Verdict {
  const { digest, envelopes } = bundle;
  if (
    envelopes.length > 0 &&
    subject.kind === 'chart' &&
    !isChartAtVersion(subject.repository, subject.version, bundle)
  )
    return fail(`${digest} is not this chart at this version`);
  if (envelopes.length > 0 && subject.kind !== 'chart' && !(subject.kind === 'digest' && digest === subject.digest))
    return fail(`${digest} is another digest`);
  return verifyClaims(envelopes, requirement, ({ digests }) =>
    digest !== undefined && digests.includes(digest) ? undefined : 'is for another digest',
  );
}

/** The statements must hold this very line of the ledger. `address` is the `namespace/name/system` that they must name. */
export function verifyRecordedRelease(
  release: RecordedRelease,
  envelopes: readonly Envelope[],
  requirement: Requirement,
  address?: string,
): Verdict {
  const verdict = verifyClaims(envelopes, requirement, (statement) => {
    if (statement.release !== formatRelease(release))
      return `does not match the ledger's line for ${showRelease(release)}`;
    if (address === undefined || statement.address === address) return undefined;
    return `is for ${statement.address ?? 'no address in a module registry'}`;
  });
  return { ...verdict, releases: [release] };
}

/** One commit can be several releases of a folder, such as of a module and of its submodule. Any one will do. */
function verifyInLedger(subject: Subject, bundle: AttestationBundle, requirement: Requirement, url: string): Verdict {
  const ledger = toGitAddress(url);
  const isRegistry = subject.kind === 'registry';
  const verdicts = (bundle.releases ?? [])
    .filter((release) => release.ledger === ledger && recordsSubject(release, subject))
    .map((release) =>
      isRegistry && release.digest !== bundle.digest
        ? fail(`the registry serves ${bundle.digest}, and the ledger records ${release.digest}`)
        : verifyRecordedRelease(
            release,
            bundle.envelopes,
            requirement,
            isRegistry ? subject.repository.replace(/^[^/]*\//, '') : undefined,
          ),
    );
  const passed = verdicts.filter(({ failures }) => failures.length === 0);
  if (passed.length > 0) return mergeVerdicts(passed);
  return verdicts[0] ?? fail(`the ledger in ${ledger} records no such release`);
}

/** The version at the end of a tag, as in `modules/net/v1.2.0` and `net@1.2.0`. */
const TAG_VERSION = /(?:^|[/@_-])v?(\d+\.\d+\.\d+(?:[-+][\w.+-]*)?)$/;

/** A tag that was moved to another release, or made by hand beside one, names a version that the pin is not. */
export function checkTag(tag: string | undefined, { releases }: Verdict): string[] {
  const [version, [first]] = [TAG_VERSION.exec(tag ?? '')?.[1], releases];
  if (version === undefined || !first || releases.some((release) => release.version === version)) return [];
  return [`it was released as ${showRelease(first)}, and its tag is ${tag}`];
}

/** Every requirement must hold. */
export function verifyBundle(subject: Subject, bundle: AttestationBundle, required: readonly Requirement[]): Verdict {
  return mergeVerdicts(
    required.map((requirement) =>
      requirement.ledger === undefined
        ? verifyDigest(subject, bundle, requirement)
        : verifyInLedger(subject, bundle, requirement, requirement.ledger),
    ),
  );
}
