import { ECOSYSTEMS } from '../ecosystems';
import type { Config } from '../model/config';
import type { Files } from '../model/files';
import { createFinding, type FindingSite, type FindingText, referenceFinding } from '../model/finding';
import type { LocatedReference } from '../model/located';
import type { Finding } from '../model/report';
import { compareText, isRecord } from '../util/collections';
import { joinPath } from '../util/paths';
import type { Settings } from '../workspace/config';

/** The policy of one pinner.toml: the working tree's, or the base commit's. */
export interface Rules {
  readonly settings: Settings;
  /** The text of each `[[attest]]` rule's public key or trusted root, in rule order; undefined if it is missing. */
  readonly keys: readonly (string | undefined)[];
  /** The git ref that the rules were read from. Absent for the working tree's rules. */
  readonly base?: string;
}

/** A policy finding, with the id of the reference or source that breaks the rule. */
export interface Violation {
  readonly siteId: string;
  readonly finding: Finding;
}

export const createViolation = (site: FindingSite, text: Omit<FindingText, 'kind'>): Violation => ({
  siteId: site.id,
  finding: createFinding(site, { kind: 'policy', ...text }),
});

export const referenceViolation = (located: LocatedReference, text: Omit<FindingText, 'kind'>): Violation => ({
  siteId: located.id,
  finding: referenceFinding(located, { kind: 'policy', ...text }),
});

/** The names of the ecosystems whose native locks must have checksums. */
export const listEcosystemsWithChecksums = (config: Config): string[] =>
  ECOSYSTEMS.filter(({ checksums }) => checksums?.isRequired(config)).map(({ name }) => name);

export const hasPolicy = (config: Config): boolean =>
  Object.keys(config.sources).length + config.attest.length + listEcosystemsWithChecksums(config).length > 0;

/** Whether `[sources]` also applies to what the lock records behind each pin. */
export const judgesNestedSources = ({ pinning, sources }: Config): boolean =>
  pinning.deep && Object.keys(sources).length > 0;

export const keyPaths = ({ attest }: Config): string[] =>
  attest.map(({ key, trusted_root }) => joinPath(key ?? trusted_root ?? ''));

export const readWorkingTreeRules = (settings: Settings, files: Files): Rules => ({
  settings,
  keys: keyPaths(settings.config).map((path) => files.read(path)?.text),
});

/** A setting's name for a message. A setting of the base commit is shown with its ref. */
export const showSetting = ({ base }: Rules, setting: string): string =>
  base === undefined ? setting : `${setting} at ${base}`;

const inKeyOrder = (_: string, value: unknown): unknown =>
  isRecord(value) ? Object.entries(value).sort(([a], [b]) => compareText(a, b)) : value;

/** Everything that the rules require, as a string that is the same on every machine. */
export function policyKey({ settings: { config }, keys }: Rules): string {
  const attest = config.attest.map(({ key, trusted_root, ...rule }, index) => [rule, keys[index]?.replace(/\s/g, '')]);
  return JSON.stringify([config.sources, attest, ...(judgesNestedSources(config) ? ['deep'] : [])], inKeyOrder);
}

/**
 * These settings install tools, judge references, or decide which of them are pinned. They change no reference's
 * source. Any other, such as `[helm]`, can change what a scan finds.
 */
const NOT_DISCOVERY_SETTINGS: readonly (keyof Config)[] = [
  'pinning',
  'toolchain',
  'allow_floating',
  'sources',
  'attest',
  'publish',
  'update',
];

/** The settings that affect which references a scan finds and how it reads them, as a string for comparison. */
export function discoveryKey(config: Config): string {
  const settings = Object.entries(config).filter(([key]) => !NOT_DISCOVERY_SETTINGS.some((other) => other === key));
  return JSON.stringify(Object.fromEntries(settings), inKeyOrder);
}
