// Which pins `[[attest]]` covers, and by which keys.
import { groupBy, remember, unique } from '../../util/collections';
import { PinnerError } from '../../model/error';
import type { LocatedReference } from '../../model/located';
import { joinPath } from '../../util/paths';
import type { Source } from '../../model/reference';
import type { Finding } from '../../model/report';
import { bundleFileName, type Subject, type TrustedKey } from '../../attestation/bundle';
import { parseKey } from '../../attestation/envelope';
import { storeFolder } from '../../attestation/store';
import { nameOfSetting, type Rules } from '../../policy/rules';
import { matchingAttestRules } from '../../policy/sources';
import type { PolicyScan } from './policy-scans';
import { findingAt, spotOfFound } from '../findings';

/** A pin that must be attested, with the references of one project that hold it. */
export interface Demand {
  /** Of its dossier. */
  readonly path: string;
  readonly subject: Subject;
  readonly keys: readonly TrustedKey[];
  readonly holders: readonly [LocatedReference, ...LocatedReference[]];
}

export interface Attestation {
  readonly findings: readonly Finding[];
  /** The spots of the references that a rule covers. Those without a finding are attested. */
  readonly covered: readonly string[];
}

export const POLICY = { kind: 'policy', setting: 'attest' } as const;

const parsedKeys = new WeakMap<Rules['settings'], TrustedKey[]>();

function keysOf(rules: Rules): TrustedKey[] {
  const { settings } = rules;
  return remember(parsedKeys, settings, () =>
    settings.config.attest.map(({ key: path }, index) => {
      const text = rules.keys[index];
      const key = text === undefined ? undefined : parseKey(text);
      if (key) return { name: nameOfSetting(rules, path), key };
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

/** Why a covered reference has no pin to attest, where that is a fault. */
function obstacleOf({ reference }: LocatedReference): string | undefined {
  if (reference.state === 'pinnable') return reference.pin ? undefined : 'it floats';
  if (reference.state !== 'allowed') return 'it cannot be pinned';
  // With witnesses, another file builds it or holds its pin.
  return reference.witnesses?.length ? undefined : `pinner does not pin it (${reference.reason})`;
}

/** The first docket is the working tree's. */
export function demandsIn(dockets: readonly PolicyScan[]): Attestation & { demands: Demand[] } {
  const floating = dockets[0]?.references.filter(({ reference }) => reference.state === 'pinnable' && !reference.pin);
  const toldAlready = new Set(floating?.map(spotOfFound));
  const findings: Finding[] = [];
  const held: (Omit<Demand, 'holders'> & { found: LocatedReference })[] = [];
  for (const { rules, references, sources, discovers } of dockets) {
    const keys = keysOf(rules);
    const keysFor = (source?: Source): TrustedKey[] =>
      source?.oci === undefined ? [] : matchingAttestRules(rules, source).flatMap((index) => keys[index] ?? []);
    const unattestable = (source: Source, why: string): string =>
      `${source.oci} must be attested (${nameOfSetting(rules, 'attest')}), and ${why}`;
    for (const found of references) {
      const { reference, project, ecosystem } = found;
      const { source } = reference;
      const wanted = keysFor(source);
      if (source?.oci === undefined || wanted.length === 0) continue;
      const obstacle = obstacleOf(found);
      if (obstacle !== undefined && !toldAlready.has(spotOfFound(found))) {
        const hint = 'only a pin can be attested: write the reference so that `pinner pin` pins it';
        findings.push(findingAt(found, { ...POLICY, message: unattestable(source, obstacle), hint }));
      }
      if (reference.state !== 'pinnable' || !reference.pin) continue;
      const { value } = reference.pin;
      const digest = /(?:^|@)(sha\d+:[0-9a-f]+)$/.exec(value)?.[1];
      const subject = { repository: source.oci, ...(digest === undefined ? { version: value } : { digest }) };
      held.push({
        path: joinPath(storeFolder(project, ecosystem), bundleFileName(subject)),
        subject,
        keys: wanted,
        found,
      });
    }
    // A local call can lead into a folder that is ignored or vendored, where no project answers for the pin.
    for (const { source, path, origin = path, ecosystem, name, place } of sources) {
      if (keysFor(source).length === 0 || discovers(origin)) continue;
      const message = unattestable(source, 'it is named in a file that pinner does not pin');
      findings.push({ ...POLICY, message, hint: 'move it out of that folder', ecosystem, name, ...place });
    }
  }
  const demands = [...groupBy(held, ({ path }) => path).values()].flatMap(([first, ...rest]): Demand[] => {
    if (!first) return [];
    const keys = unique([first, ...rest].flatMap((each) => each.keys));
    return [{ ...first, keys, holders: [first.found, ...rest.map(({ found }) => found)] }];
  });
  const covered = held.map(({ found }) => spotOfFound(found));
  return { findings, covered, demands };
}
