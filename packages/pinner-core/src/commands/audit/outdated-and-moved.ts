// `audit --outdated` and `--verify`: what the registries say of each pin today.
import { type Problem, toProblems, throwIfAny } from '../../model/error';
import type { Pin, ResolveContext } from '../../model/reference';
import type { Finding, Report, Warning } from '../../model/report';
import { findingAt, spotOf, spotOfFound } from '../../engine/findings';
import { Network } from '../../engine/resolve/network';
import type { AuditOptions } from '../../model/options';
import type { PolicyResult } from '../../engine/enforce';
import { isPinnable, keep, type Pinnable } from '../../engine/resolve/resolver';
import { problemContext } from '../../engine/scan/scanner';
import type { Session } from '../../engine/scan/session';
import type { ScanWithLocks } from '../../engine/scan/scan-with-locks';

interface Held {
  readonly found: Pinnable;
  readonly requested: string;
  readonly pin: Pin;
  /** For a chart's version, the digest that was attested. */
  readonly digest?: string;
}

type Question = (held: Held, context: ResolveContext) => Promise<Finding | undefined>;

const shown = ({ value, label }: Pin): string => (label === undefined ? value : `${value} (${label})`);

const outdated: Question = async ({ found, requested, pin }, context) => {
  const { target, name } = found.reference;
  const [wanted, newest] = await Promise.all([target.resolve(requested, context), target.newest(requested, context)]);
  const isBehind = wanted.value !== pin.value;
  const isCapped = newest !== undefined && !target.satisfies(wanted, target.retarget(requested, newest));
  if (!isBehind && !isCapped) return undefined;
  const inside = isBehind ? `the newest inside ${requested || 'the request'} is ${shown(wanted)}` : undefined;
  const message = [`pinned at ${shown(pin)}`, inside, newest && `the newest of all is ${newest}`];
  const hint = `run \`pinner pin --update ${name}${isBehind ? '' : ` --to ${newest}`}\``;
  const finding = findingAt(found, { kind: 'outdated', message: message.filter(Boolean).join('; '), hint });
  return { ...finding, wanted: wanted.value, newest };
};

/** A registry lets a chart's version be pushed again, with other bytes. */
async function republished({ found, pin, digest }: Held, { lookups }: ResolveContext): Promise<string | undefined> {
  const repository = found.reference.source?.oci;
  if (digest === undefined || repository === undefined) return undefined;
  const now = await (await lookups.oci()).digest(repository, pin.value.replaceAll('+', '_'));
  return now === digest ? undefined : `${pin.value} is now ${now}, and what was attested is ${digest}`;
}

const moved: Question = async (held, context) => {
  const { found, requested, pin } = held;
  const message = (await found.reference.target.verify(pin, requested, context)) ?? (await republished(held, context));
  const hint = `find out why; \`pinner pin --update ${found.reference.name}\` takes what is there now`;
  return message === undefined ? undefined : findingAt(found, { kind: 'moved', message, hint });
};

/** The pins that may be asked about. A refused source is never contacted, not even for what it demands of another. */
function askable(
  { scan, matches }: ScanWithLocks,
  { findings, digests }: PolicyResult,
): { held: Held[]; warnings: Warning[] } {
  const signable = new Set(scan.references.filter(({ reference }) => reference.source?.oci).map(spotOfFound));
  const refusals = findings.filter((finding) => finding.setting !== 'attest' || !signable.has(spotOf(finding)));
  const [spots, ecosystems] = [new Set(refusals.map(spotOf)), new Set(refusals.map(({ ecosystem }) => ecosystem))];
  const held: Held[] = [];
  const warnings: Warning[] = [];
  for (const found of scan.references.filter(isPinnable)) {
    const [{ pin, target, name }, spot] = [found.reference, spotOfFound(found)];
    if (!pin || spots.has(spot)) continue;
    if (target.dependsOnOtherReferences && ecosystems.has(found.ecosystem)) {
      warnings.push({ message: `${name} was not looked up, since that could reach a refused source`, ...found.place });
    } else {
      held.push({ ...keep(found, pin, matches.get(found)), digest: digests?.get(spot) });
    }
  }
  return { held, warnings };
}

/** Asks about every pin in parallel. If any lookup fails, throws with all that did. */
export async function askUpstream(
  session: Session,
  surveyed: ScanWithLocks,
  ruling: PolicyResult,
  options: AuditOptions,
): Promise<Partial<Report>> {
  const { held, warnings } = askable(surveyed, ruling);
  const pins = new Map<unknown, Pin>(held.map(({ found, pin }) => [found.reference, pin]));
  const pinOf: ResolveContext['pinOf'] = (reference) => Promise.resolve(pins.get(reference));
  const questions = [...(options.outdated ? [outdated] : []), ...(options.verify ? [moved] : [])];
  const problems: Problem[] = [];
  const answers = await Network.use(session, options, (network) =>
    Promise.all(
      held.flatMap((each) =>
        questions.map((question) =>
          network
            .ask((lookups) => question(each, { lookups, pinOf }))
            .catch((error: unknown) => void problems.push(...toProblems(error, problemContext(each.found)))),
        ),
      ),
    ),
  );
  throwIfAny(problems);
  return { findings: answers.flatMap((answer) => answer ?? []), warnings };
}
