// The mistakes in pinner.toml that a schema could find, but could not explain. Most involve several keys.
import type { AttestRule, Config } from '../model/config';
import { DURATION_HINT, parseDuration } from '../util/duration';
import { joinPath, leavesWorkspace } from '../util/paths';

export interface SettingConflict {
  /** The path of keys to the place of the mistake. */
  readonly keys: readonly (string | number)[];
  readonly message: string;
  readonly hint: string;
}

const KEYLESS_KEYS = ['identity', 'issuer', 'trusted_root'] as const;
const SIGNER_HINT = 'give either key, or all of identity, issuer and trusted_root';

function checkAttestRule(rule: AttestRule, index: number): SettingConflict[] {
  const conflict = (key: string, message: string, hint: string): SettingConflict[] => [
    { keys: ['attest', index, key], message: `attest.${index} ${message}`, hint },
  ];
  const given = KEYLESS_KEYS.find((key) => rule[key] !== undefined);
  const missing = KEYLESS_KEYS.find((key) => rule[key] === undefined);
  if (rule.key !== undefined && given) return conflict(given, `has both key and ${given}`, SIGNER_HINT);
  if (rule.key === undefined && missing) return conflict('sources', `has no ${given ? missing : 'key'}`, SIGNER_HINT);
  const demand = (['builder', 'repository'] as const).find((key) => rule[key] !== undefined);
  if (rule.provenance !== false || !demand) return [];
  return conflict(demand, `has ${demand}, which only provenance can show`, 'remove it, or `provenance = false`');
}

function checkPublish({ publish }: Config): SettingConflict[] {
  if (!publish) return [];
  if (!publish.git_tags && publish.oci === undefined && !publish.registry) {
    const hint = 'set git_tags = true, oci or registry';
    return [{ keys: ['publish', 'modules'], message: 'publish does not say where the modules go', hint }];
  }
  const folder = publish.registry && joinPath(publish.registry.folder);
  if (folder === undefined || !(folder === '.' || leavesWorkspace(folder) || folder.split('/').includes('.git')))
    return [];
  const message = 'publish.registry.folder must be a folder below the workspace root';
  return [{ keys: ['publish', 'registry', 'folder'], message, hint: 'name one such as "public"' }];
}

function checkMinAge({ update: { min_age } }: Config): SettingConflict[] {
  if (min_age === undefined || parseDuration(min_age) !== undefined) return [];
  return [
    {
      keys: ['update', 'min_age'],
      message: `update.min_age is "${min_age}", which is not a duration`,
      hint: DURATION_HINT,
    },
  ];
}

export const findSettingConflicts = (config: Config): SettingConflict[] => [
  ...config.attest.flatMap(checkAttestRule),
  ...checkPublish(config),
  ...checkMinAge(config),
];
