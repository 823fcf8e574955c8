// `verify-release`: the check of `[[attest]]` for one release that no file of the workspace needs to use.
import { fetchAttestations } from '../attestation/fetch';
import { toReleaseTag } from '../attestation/ledger';
import { readProvenance } from '../attestation/provenance';
import { readStatement } from '../attestation/statement';
import { listSubjects, showSubject } from '../attestation/subject';
import { checkTag, type Verdict, verifyBundle } from '../attestation/verify';
import { MODULE_FORMAT } from '../ecosystems';
import { loadRequirements } from '../engine/enforce/requirements';
import { Network } from '../engine/resolve/network';
import { listAllRules, openSession, type Session } from '../engine/scan/session';
import type { AttestRule } from '../model/config';
import { usageError } from '../model/error';
import type { NamedRelease } from '../model/module-format';
import type { NetworkOptions } from '../model/options';
import type { Source } from '../model/reference';
import type { Finding, VerifiedRelease, VerifyReport } from '../model/report';
import type { Resolution } from '../model/target';
import type { Rules } from '../policy/rules';
import { checkAllowList, checkSignable, findAttestRules } from '../policy/sources';
import { toGitAddress } from '../targets/git-address';
import { toImageSource } from '../targets/image';
import { parseImage } from '../targets/image-name';
import { unique } from '../util/collections';

/** `oci://` may name a module, an image or a chart. It is refused only if it is allowed as none of those that have a list. */
function findRefusal(rules: Rules, source: Source): Pick<Finding, 'setting' | 'message' | 'hint'> | undefined {
  const others =
    source.oci === undefined ? [] : [toImageSource(parseImage(source.oci)), { ...source, kind: 'charts' } as const];
  const isAllowedAsOther = others.some(
    (other) => rules.settings.config.sources[other.kind] && !checkAllowList(rules, other),
  );
  return (isAllowedAsOther ? undefined : checkAllowList(rules, source)) ?? checkSignable(rules, source);
}

/** A repository that is named as in `sources`, without a scheme, is reached as its rule's ledger is, such as over SSH. */
function withLedgerUrl(text: string, rules: readonly AttestRule[]): string {
  const [repository = '', ...folder] = text.split('//');
  const rule = rules.find(({ ledger }) => ledger && toGitAddress(ledger) === repository.replace(/\.git$/, ''));
  return rule ? [`git::${rule.ledger}`, ...folder].join('//') : text;
}

async function parseRelease({ workspace }: Session, text: string, version: string): Promise<NamedRelease> {
  const toTag = (module: string): string => toReleaseTag({ module, version: version.replace(/^v/, '') });
  const { config } = workspace;
  const named = (await MODULE_FORMAT.load()).nameRelease(withLedgerUrl(text, config.attest), version, toTag, config);
  if (!named) {
    const hint = 'write it like git.example.com/team/infra.git//modules/net, host/team/net/aws or oci://host/net';
    throw usageError(`${text} is not the address of a git, registry or OCI source`, hint);
  }
  // A rule may name an image on Docker Hub by its short name.
  const { source } = named;
  const imageNames = source.oci === undefined ? [] : toImageSource(parseImage(source.oci)).names;
  return { ...named, source: { ...source, names: unique([...source.names, ...imageNames]) } };
}

function describeBuild({ envelopes, releases: [release] }: Verdict): Partial<VerifiedRelease> {
  const provenance = envelopes.map(readStatement).find(({ claim }) => claim === 'SLSA provenance');
  const built = readProvenance(provenance?.predicate);
  const { module, commit = built.commit, digest, time, ledger } = release ?? {};
  return { ...built, module, commit, digest, time, ledger };
}

/** Findings mean that the release is refused. It rejects if no rule covers the source. */
export async function verifyRelease(
  text: string,
  version: string,
  options: NetworkOptions = {},
): Promise<VerifyReport> {
  if (options.offline) throw usageError('verify-release asks the registry and the ledger', 'leave out --offline');
  const session = await openSession(options);
  const { settings, config } = session.workspace;
  const named = await parseRelease(session, text, version);
  const { source } = named;
  const allRules = listAllRules(session);
  const [rule] = allRules.flatMap((rules) => findAttestRules(rules, source));
  if (!rule) throw usageError(`no [[attest]] rule covers ${source.names[0]}`, "add one that names its publisher's key");

  const place = settings.placeOfKey('attest', Math.max(0, config.attest.indexOf(rule)), 'sources');
  const report = (
    refusals: readonly Pick<Finding, 'setting' | 'message'>[],
    release?: VerifiedRelease,
  ): VerifyReport => ({
    references: [],
    findings: refusals.map((refusal) => ({ kind: 'policy', fixable: false, ...refusal, ...place })),
    warnings: session.warnings,
    release,
  });
  const refusals = allRules.flatMap((rules) => findRefusal(rules, source) ?? []);
  if (refusals.length > 0) return report(refusals);

  const requirements = (await Promise.all(allRules.map(loadRequirements))).flatMap((find) => find(source));
  return Network.use(session, options, (network) =>
    network.ask(async (lookups) => {
      const resolution = (): Resolution => ({ pin: () => Promise.resolve(undefined) });
      const pin = await named.resolve({ lookups, findRefusal: network.findRefusal, resolution });
      const [subject] = listSubjects(source, pin);
      if (!subject) throw new Error('a source that a rule can attest has no subject');
      const verdict = verifyBundle(subject, await fetchAttestations(lookups, subject, requirements), requirements);
      const failures = verdict.failures.length > 0 ? verdict.failures : checkTag(pin.label, verdict);
      if (failures.length > 0)
        return report([
          { setting: 'attest', message: `${showSubject(subject)} is not attested: ${failures.join('; ')}` },
        ]);
      const signedBy = unique(requirements.map(({ signer }) => signer.name));
      return report([], {
        source: text,
        version,
        pinned: pin.digest ?? pin.value,
        signedBy,
        ...describeBuild(verdict),
      });
    }),
  );
}
