// Which pins `[[attest]]` covers, and which keys must have signed them.
import { bundleFileName, type Subject, type TrustedKey } from '../../attestation/bundle';
import { parseKey } from '../../attestation/envelope';
import { storeFolder } from '../../attestation/store';
import { PinnerError } from '../../model/error';
import { createFinding, type FindingText, referenceFinding } from '../../model/finding';
import type { LocatedReference } from '../../model/located';
import { isFloating, type Reference, type Source } from '../../model/reference';
import { type Rules, showSetting, type Violation } from '../../policy/rules';
import { findAttestRules } from '../../policy/sources';
import { groupBy, remember, unique } from '../../util/collections';
import { joinPath } from '../../util/paths';
import type { PolicyScan } from './policy-scans';

/** A pin that must be attested, with the references of one project that hold it. */
export interface RequiredAttestation {
  /** Where the project stores the pin's bundle. */
  readonly path: string;
  readonly subject: Subject;
  readonly keys: readonly TrustedKey[];
  readonly references: readonly [LocatedReference, ...LocatedReference[]];
}

export interface AttestationRequirements {
  readonly required: readonly RequiredAttestation[];
  /** For the sources that a rule covers but that have no pin to attest. */
  readonly violations: readonly Violation[];
}

const ATTEST = { kind: 'policy', setting: 'attest' } as const;

export const attestViolation = (located: LocatedReference, text: Omit<FindingText, 'kind'>): Violation => ({
  siteId: located.id,
  finding: referenceFinding(located, { ...ATTEST, ...text }),
});

const parsedKeys = new WeakMap<Rules['settings'], TrustedKey[]>();

function parseKeys(rules: Rules): TrustedKey[] {
  const { settings } = rules;
  return remember(parsedKeys, settings, () =>
    settings.config.attest.map(({ key: path }, index) => {
      const text = rules.keys[index];
      const key = text === undefined ? undefined : parseKey(text);
      if (key) return { name: showSetting(rules, path), key };
      throw new PinnerError({
        code: 'config',
        message:
          text === undefined ? `the workspace has no file ${path}` : `${path} is not an ECDSA or RSA public key in PEM`,
        hint: 'give the path, from the workspace root, of a key such as the cosign.pub of `cosign generate-key-pair`',
        ...settings.placeOfKey('attest', index, 'key'),
      });
    }),
  );
}

function findRequiredKeys(rules: Rules, source: Source | undefined): TrustedKey[] {
  if (source?.oci === undefined) return [];
  return findAttestRules(rules, source).flatMap((index) => parseKeys(rules)[index] ?? []);
}

/** Why a covered reference has no pin to attest. Undefined if it has one, or needs none. */
function explainMissingPin(reference: Reference): string | undefined {
  if (reference.state === 'pinnable') return reference.pin ? undefined : 'it floats';
  if (reference.state !== 'allowed') return 'it cannot be pinned';
  // An allowed reference with witnesses needs no pin: another file builds the image, or holds its pin.
  return reference.witnesses?.length ? undefined : `pinner does not pin it (${reference.reason})`;
}

/** `reportedAsFloating` has the ids of the references that have a finding for floating, and so need no second one. */
function findUnattestable(scan: PolicyScan, reportedAsFloating: ReadonlySet<string>): Violation[] {
  const { rules, references, sources, isDiscovered } = scan;
  const isCovered = (source?: Source): boolean => findRequiredKeys(rules, source).length > 0;
  const describe = (source: Source | undefined, cause: string): string =>
    `${source?.oci} must be attested (${showSetting(rules, 'attest')}), and ${cause}`;
  const unpinned = references.flatMap((located) => {
    const { source } = located.reference;
    const cause = explainMissingPin(located.reference);
    if (cause === undefined || reportedAsFloating.has(located.id) || !isCovered(source)) return [];
    const hint = 'only a pin can be attested: write the reference so that `pinner pin` pins it';
    return attestViolation(located, { message: describe(source, cause), hint });
  });
  // A local call can lead into an ignored or vendored folder, whose pins are in no project's lock.
  const undiscovered = sources
    .filter(({ source, path, origin = path }) => isCovered(source) && !isDiscovered(origin))
    .map((site) => {
      const message = describe(site.source, 'it is named in a file that pinner does not pin');
      const finding = createFinding(site, { ...ATTEST, message, hint: 'move it out of that folder' });
      return { siteId: site.id, finding };
    });
  return [...unpinned, ...undiscovered];
}

function listCoveredPins({ rules, references }: PolicyScan): RequiredAttestation[] {
  return references.flatMap((located) => {
    const { reference, project, ecosystem } = located;
    const [keys, repository] = [findRequiredKeys(rules, reference.source), reference.source?.oci];
    if (reference.state !== 'pinnable' || !reference.pin || repository === undefined || keys.length === 0) return [];
    const { digest, value: version } = reference.pin;
    const subject = { repository, ...(digest === undefined ? { version } : { digest }) };
    const path = joinPath(storeFolder(project, ecosystem), bundleFileName(subject));
    return [{ path, subject, keys, references: [located] }];
  });
}

/** The first scan is the working tree's. Throws if any rule's key is missing or invalid, even an unused one. */
export function findRequiredAttestations(scans: readonly PolicyScan[]): AttestationRequirements {
  for (const { rules } of scans) parseKeys(rules);
  const reported = scans[0]?.references.filter(({ reference, isInBaseline }) => isFloating(reference) && !isInBaseline);
  const floating = new Set(reported?.map(({ id }) => id));
  const byBundle = groupBy(scans.flatMap(listCoveredPins), ({ path }) => path);
  const required = [...byBundle.values()].flatMap(([first, ...rest]): RequiredAttestation[] => {
    if (!first) return [];
    const keys = unique([first, ...rest].flatMap((each) => each.keys));
    return [{ ...first, keys, references: [...first.references, ...rest.flatMap((each) => each.references)] }];
  });
  return { required, violations: scans.flatMap((scan) => findUnattestable(scan, floating)) };
}
