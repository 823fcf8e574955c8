// Which pins `[[attest]]` covers, and what it demands of each.
import { bundleFileName } from '../../attestation/bundle';
import { storeFolder } from '../../attestation/store';
import { listSubjects, type Subject } from '../../attestation/subject';
import type { Requirement } from '../../attestation/verify';
import type { FindingText } from '../../model/finding';
import type { LocatedReference, SiteLocation } from '../../model/located';
import { isFloating, type Pin, type Reference, type Source } from '../../model/reference';
import { createViolation, showSetting, type Violation } from '../../policy/rules';
import { groupBy, unique } from '../../util/collections';
import { joinPath } from '../../util/paths';
import type { PolicyScan } from './policy-scans';
import { type FindRequirements, loadRequirements } from './requirements';

type NamedSite = SiteLocation & { readonly name: string };

/** A place that deploys a pin. */
export interface PinHolder extends NamedSite {
  /** The tag or branch that the pin stands for. */
  readonly label?: string;
  /** Absent if the pin is in another project's file, as a ref that Terragrunt units share may be. */
  readonly located?: LocatedReference;
}

/** A pin that must be attested, with the places that deploy it. */
export interface RequiredAttestation {
  /** The project that stores the pin's bundle, and the ecosystem that it is stored under. */
  readonly project: string;
  readonly ecosystem: string;
  readonly path: string;
  readonly subject: Subject;
  readonly requirements: readonly Requirement[];
  readonly holders: readonly PinHolder[];
}

export interface AttestationRequirements {
  readonly required: readonly RequiredAttestation[];
  /** For the sources that a rule covers but that have no pin to attest. */
  readonly violations: readonly Violation[];
}

interface ScanWithRequirements extends PolicyScan {
  readonly findRequirements: FindRequirements;
}

export const toBundlePath = (project: string, ecosystem: string, subject: Subject): string =>
  joinPath(storeFolder(project, ecosystem), bundleFileName(subject));

export const attestViolation = (site: NamedSite, text: Omit<FindingText, 'kind'>): Violation =>
  createViolation(site, { setting: 'attest', ...text });

const toNamedSite = (located: LocatedReference): NamedSite => ({ ...located, name: located.reference.name });

/** Why a covered reference has no pin to attest. Undefined if it has one, or needs none. */
function explainMissingPin(reference: Reference): string | undefined {
  if (reference.state === 'pinnable') return reference.pin ? undefined : 'it floats';
  if (reference.state !== 'allowed') return 'it cannot be pinned';
  // An allowed image with witnesses needs no pin: another file builds the image, or holds its pin.
  const needsNoPin = reference.source?.kind !== 'modules' && reference.witnesses?.length;
  return needsNoPin ? undefined : `pinner does not pin it (${reference.reason})`;
}

/** `reportedAsFloating` has the ids of the references that have a finding for floating, and so need no second one. */
function findUnattestable(scan: ScanWithRequirements, reportedAsFloating: ReadonlySet<string>): Violation[] {
  const { rules, references, sources, isDiscovered, findRequirements } = scan;
  const isCovered = (source?: Source): boolean => findRequirements(source).length > 0;
  const describe = (source: Source | undefined, cause: string): string =>
    `${source?.oci ?? source?.names[0]} must be attested (${showSetting(rules, 'attest')}), and ${cause}`;
  const unpinned = references.flatMap((located) => {
    const { source } = located.reference;
    const cause = explainMissingPin(located.reference);
    if (cause === undefined || reportedAsFloating.has(located.id) || !isCovered(source)) return [];
    const hint = 'only a pin can be attested: write the reference so that `pinner pin` pins it';
    return attestViolation(toNamedSite(located), { message: describe(source, cause), hint });
  });
  // A local call can lead into an ignored or vendored folder, whose pins are in no project's lock.
  const undiscovered = sources
    .filter(({ source, path, origin = path }) => isCovered(source) && !isDiscovered(origin))
    .map((site) => {
      const message = describe(site.source, 'it is named in a file that pinner does not pin');
      return attestViolation(site, { message, hint: 'move it out of that folder' });
    });
  return [...unpinned, ...undiscovered];
}

function listCoveredPins(scan: ScanWithRequirements): RequiredAttestation[] {
  const listFor = (
    site: Omit<PinHolder, 'label'>,
    project: string,
    source?: Source,
    pin?: Pin,
  ): RequiredAttestation[] => {
    const [requirements, { ecosystem }] = [scan.findRequirements(source), site];
    if (!source || !pin || requirements.length === 0) return [];
    return listSubjects(source, pin).map((subject) => {
      const path = toBundlePath(project, ecosystem, subject);
      return { project, ecosystem, path, subject, requirements, holders: [{ ...site, label: pin.label }] };
    });
  };
  const own = scan.references.flatMap((located) => {
    const { reference, project } = located;
    if (reference.state !== 'pinnable') return [];
    return listFor({ ...toNamedSite(located), located }, project, reference.source, reference.pin);
  });
  // The project that holds a shared git ref may not know yet that a unit here takes another folder with it.
  const inherited = scan.sources.flatMap((site) => {
    const { source, origin, originPin } = site;
    if (source.module?.kind !== 'git' || origin === undefined || !scan.isDiscovered(origin)) return [];
    return listFor(site, scan.findProject(origin), source, originPin);
  });
  return [...own, ...inherited];
}

/** The first scan is the working tree's. Rejects if any rule's key is missing or invalid, even an unused one. */
export async function findRequiredAttestations(policyScans: readonly PolicyScan[]): Promise<AttestationRequirements> {
  const scans: ScanWithRequirements[] = [];
  for (const scan of policyScans) scans.push({ ...scan, findRequirements: await loadRequirements(scan.rules) });
  const reported = scans[0]?.references.filter(({ reference, isInBaseline }) => isFloating(reference) && !isInBaseline);
  const floating = new Set(reported?.map(({ id }) => id));
  const byBundle = groupBy(scans.flatMap(listCoveredPins), ({ path }) => path);
  const required = [...byBundle.values()].flatMap((same) =>
    same.slice(0, 1).map((first) => ({
      ...first,
      requirements: unique(same.flatMap(({ requirements }) => requirements)),
      holders: same.flatMap(({ holders }) => holders),
    })),
  );
  return { required, violations: scans.flatMap((scan) => findUnattestable(scan, floating)) };
}
