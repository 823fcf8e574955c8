import type { Config } from '../model/config';
import type { Files } from '../model/files';
import type { Finding } from '../model/report';
import { compareText, isRecord } from '../util/collections';
import { joinPath } from '../util/paths';
import type { Settings } from '../workspace/config';

/** One pinner.toml as policy: the working tree's, or the base commit's. */
export interface Rules {
  readonly settings: Settings;
  /** The text of each `[[attest]]` rule's key, in their order; undefined for one that is missing. */
  readonly keys: readonly (string | undefined)[];
  /** The ref that they were read from, unless they are the working tree's. */
  readonly base?: string;
}

/** A finding of policy, with the id of the reference or source that breaks the rule. */
export interface Violation {
  readonly siteId: string;
  readonly finding: Finding;
}

export const setsRules = ({ sources, attest }: Config): boolean => Object.keys(sources).length + attest.length > 0;

export const keyPaths = ({ attest }: Config): string[] => attest.map(({ key }) => joinPath(key));

export const workingRules = (settings: Settings, files: Files): Rules => ({
  settings,
  keys: keyPaths(settings.config).map((path) => files.read(path)?.text),
});

/** A setting's name in a message, with whose it is. */
export const nameOfSetting = ({ base }: Rules, setting: string): string =>
  base === undefined ? setting : `${setting} at ${base}`;

/** All that the rules demand, as text that is the same on every machine. */
export function policyKey({ settings: { config }, keys }: Rules): string {
  const attest = config.attest.map(({ sources }, index) => [sources, keys[index]?.replace(/\s/g, '')]);
  return JSON.stringify([Object.entries(config.sources).sort(), attest]);
}

/** The settings that judge references or install tools. Any other, such as an ecosystem's own, can change what is seen. */
const NOT_DISCOVERY_SETTINGS: readonly (keyof Config)[] = [
  'pinning',
  'toolchain',
  'allow_floating',
  'sources',
  'attest',
];

const inKeyOrder = (_: string, value: unknown): unknown =>
  isRecord(value) ? Object.entries(value).sort(([a], [b]) => compareText(a, b)) : value;

/** The settings that decide which references are seen, and as what. */
export function discoveryKey(config: Config): string {
  const settings = Object.entries(config).filter(([key]) => !NOT_DISCOVERY_SETTINGS.some((other) => other === key));
  return JSON.stringify(Object.fromEntries(settings), inKeyOrder);
}
