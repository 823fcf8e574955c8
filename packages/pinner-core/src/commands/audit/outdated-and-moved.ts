// `audit --outdated` and `--verify`: compares each pin with the current state of its registry.
import type { PolicyResult } from '../../engine/enforce';
import type { RequiredAttestation } from '../../engine/enforce/required-attestations';
import { ContentsReader } from '../../engine/resolve/contents-reader';
import { type Decision, keepPin } from '../../engine/resolve/decision';
import { Network } from '../../engine/resolve/network';
import type { ScanWithLocks } from '../../engine/scan/scan-with-locks';
import type { Session } from '../../engine/scan/session';
import { listDeepPins } from '../../lock/contents';
import { type Problem, throwIfAny, toProblems } from '../../model/error';
import { referenceFinding } from '../../model/finding';
import { isPinnable, problemContext } from '../../model/located';
import type { AuditOptions } from '../../model/options';
import { type Pin, showPin, siteKey } from '../../model/reference';
import type { Finding, Report, Warning } from '../../model/report';
import type { ResolveContext } from '../../model/target';
import { versionToTag } from '../../targets/chart';
import { compareText, groupBy } from '../../util/collections';
import { type ContentsCheck, verifyContents } from './contents';

interface CurrentPin extends Decision {
  /** For a chart's version, the digest that was attested. */
  readonly attestedDigest?: string;
  /** For a module, the attestations that a ledger gave. */
  readonly fromLedgers: readonly RequiredAttestation[];
}

type UpstreamCheck = (current: CurrentPin, context: ResolveContext) => Promise<Finding | undefined>;

const checkOutdated: UpstreamCheck = async ({ located, requested, pin }, context) => {
  const { target, reference } = located;
  const [wanted, newest] = await Promise.all([target.resolve(requested, context), target.newest(requested, context)]);
  const isBehind = wanted.value !== pin.value;
  const isCapped = newest !== undefined && !target.satisfies(wanted, target.retarget(requested, newest));
  if (!isBehind && !isCapped) return undefined;
  const inside = isBehind ? `the newest inside ${requested || 'the request'} is ${showPin(wanted)}` : undefined;
  const message = [`pinned at ${showPin(pin)}`, inside, newest && `the newest of all is ${newest}`];
  const hint = `run \`pinner pin --update ${reference.name}${isBehind ? '' : ` --to ${newest}`}\``;
  const finding = referenceFinding(located, { kind: 'outdated', message: message.filter(Boolean).join('; '), hint });
  return { ...finding, wanted: wanted.value, wantedRef: wanted.label, newest };
};

/** A registry lets a chart's or a module's version be pushed again with other content. */
async function detectRepublished(current: CurrentPin, { lookups }: ResolveContext): Promise<string | undefined> {
  const { located, pin, attestedDigest, fromLedgers } = current;
  if (fromLedgers.length > 0) return (await import('./ledgers')).findWithdrawn(fromLedgers, lookups);
  const repository = located.reference.source?.oci;
  if (attestedDigest === undefined || repository === undefined) return undefined;
  const now = await (await lookups.oci()).digest(repository, versionToTag(pin.value));
  return now === attestedDigest ? undefined : `${pin.value} is now ${now}, and what was attested is ${attestedDigest}`;
}

/** A pin that is gone or has moved is not looked into. */
function createMovedCheck(
  verifyBehind: (current: CurrentPin, context: ResolveContext) => Promise<ContentsCheck>,
  warnings: Warning[],
): UpstreamCheck {
  return async (current, context) => {
    const { located, requested, pin } = current;
    const moved = (await located.target.verify(pin, requested, context)) ?? (await detectRepublished(current, context));
    const { faults, notes } =
      moved === undefined ? await verifyBehind(current, context) : { faults: [moved], notes: [] };
    warnings.push(...notes.map((message) => ({ message, ...located.place })));
    const hint = `find out why; \`pinner pin --update ${located.reference.name}\` takes what is there now`;
    return faults.length === 0
      ? undefined
      : referenceFinding(located, { kind: 'moved', message: faults.join('; '), hint });
  };
}

/** The pins that may be looked up. A refused source is never contacted, not even to resolve another reference. */
function selectPins(
  { scan, matches }: ScanWithLocks,
  { violations, digests, attested, required = [] }: PolicyResult,
): { pins: CurrentPin[]; warnings: Warning[] } {
  const held = required.flatMap((attestation) => attestation.holders.map(({ id }) => ({ id, attestation })));
  const heldById = groupBy(held, ({ id }) => id);
  // A reference that could be attested, and only lacks its attestation, is not refused.
  const inOci = new Set(scan.references.filter(({ reference }) => reference.source?.oci).map(({ id }) => id));
  const refusals = violations.filter(({ siteId, finding: { setting = '' } }) =>
    setting === 'attest' ? !(inOci.has(siteId) || heldById.has(siteId)) : setting.startsWith('sources.'),
  );
  const refusedIds = new Set(refusals.map(({ siteId }) => siteId));
  const refusedEcosystems = new Set(refusals.map(({ finding }) => finding.ecosystem));
  const [pins, warnings]: [CurrentPin[], Warning[]] = [[], []];
  for (const located of scan.references.filter(isPinnable)) {
    const { id, ecosystem, target, place, reference } = located;
    if (!reference.pin || refusedIds.has(id)) continue;
    if (target.dependsOnOtherReferences && refusedEcosystems.has(ecosystem)) {
      warnings.push({
        message: `${reference.name} was not looked up, since that could reach a refused source`,
        ...place,
      });
    } else {
      const fromLedgers = ((attested?.has(id) && heldById.get(id)) || [])
        .map(({ attestation }) => attestation)
        .filter(({ requirements }) => requirements.some(({ ledger }) => ledger !== undefined));
      pins.push({ ...keepPin(located, reference.pin, matches.get(id)), attestedDigest: digests?.get(id), fromLedgers });
    }
  }
  return { pins, warnings };
}

/** Looks up every pin in parallel. If any lookup fails, throws one error with all the failures. */
export async function checkUpstream(
  session: Session,
  scanned: ScanWithLocks,
  policy: PolicyResult,
  options: AuditOptions,
): Promise<Partial<Report>> {
  const { pins, warnings } = selectPins(scanned, policy);
  const bySite = new Map<string, Pin>(pins.map(({ located, pin }) => [siteKey(located.reference), pin]));
  const resolution: ResolveContext['resolution'] = (reference) => ({
    pin: () => Promise.resolve(bySite.get(siteKey(reference))),
  });
  const { config, files } = session.workspace;
  const deepPins = config.pinning.deep ? listDeepPins(files, scanned.scan.references) : [];
  const records = new Map(deepPins.map(({ located, contents }) => [located.id, contents]));
  const [problems, notes]: [Problem[], Warning[]] = [[], []];
  const findings = await Network.use(session, options, (network) => {
    const reader = new ContentsReader(network);
    const checkMoved = createMovedCheck(
      (current, context) => verifyContents(current, records.get(current.located.id), reader, context),
      notes,
    );
    const checks = [...(options.outdated ? [checkOutdated] : []), ...(options.verify ? [checkMoved] : [])];
    return Promise.all(
      pins.flatMap((current) =>
        checks.map((check) =>
          network
            .ask((lookups) => check(current, { lookups, resolution, findRefusal: network.findRefusal }))
            .catch((error: unknown) => void problems.push(...toProblems(error, problemContext(current.located)))),
        ),
      ),
    );
  });
  throwIfAny(problems);
  notes.sort((a, b) => compareText(a.path ?? '', b.path ?? '') || (a.line ?? 0) - (b.line ?? 0));
  return { findings: findings.flatMap((finding) => finding ?? []), warnings: [...warnings, ...notes] };
}
