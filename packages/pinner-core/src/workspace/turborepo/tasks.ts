// The tasks and scripts that pinner needs in a Turborepo. `init` adds them, and each check task verifies that the
// settings which it relies on are still there.
import { CONFIG_FILE } from '../../host/root';
import { jsonAt, jsonMembers, type JsonNode } from '../../syntax/json';
import type { RequiredSetting } from './required-settings';

export const CHECK_TASK = 'pin-check';
export const SHARED_TASK = 'pin-check:shared';
export const PIN_TASK = 'pin';

export const SCRIPTS = {
  [CHECK_TASK]: 'pinner check --turbo package',
  [SHARED_TASK]: 'pinner check --turbo shared',
  [PIN_TASK]: 'pinner pin --turbo',
} as const;

export type Script = keyof typeof SCRIPTS;

const taskKey = (name: string, key: string): string[] => ['tasks', name, key];

/** `dependsOn`, not `with`: turbo stops a `with` task once its sibling has ended, and then exits 0. */
const cachedCheckSettings = (name: string): RequiredSetting[] => [
  { at: taskKey(name, 'dependsOn'), item: `//#${SHARED_TASK}` },
  { at: taskKey(name, 'inputs'), item: '$TURBO_DEFAULT$' },
  { at: taskKey(name, 'inputs'), item: `$TURBO_ROOT$/${CONFIG_FILE}` },
  { at: taskKey(name, 'env'), item: 'PINNER_BASE' },
];

/**
 * The settings that make it safe to cache or skip a check. A package-specific task such as `web#pin-check` inherits
 * nothing from `pin-check`, so it needs its own copy of each.
 */
export function listCheckSettings(config: JsonNode): RequiredSetting[] {
  const overrides = jsonMembers(jsonAt(config, 'tasks'))
    .map(({ key }) => key.value)
    .filter((name) => name.endsWith(`#${CHECK_TASK}`));
  return [
    ...[CHECK_TASK, `//#${CHECK_TASK}`, ...overrides].flatMap(cachedCheckSettings),
    { at: taskKey(`//#${SHARED_TASK}`, 'cache'), value: false },
    // The shared task's hash feeds into every package's hash. By default it would cover the whole repository.
    { at: taskKey(`//#${SHARED_TASK}`, 'inputs'), item: CONFIG_FILE },
    { at: taskKey(`//#${SHARED_TASK}`, 'passThroughEnv'), item: '*' },
  ];
}

/** Makes pinner.toml an input of every task, pinner's or not. `init` does not write it, but a user's file may have it. */
export function globalInputSetting(config: JsonNode): RequiredSetting {
  const isGrouped = jsonAt(config, 'futureFlags', 'globalConfiguration')?.value === true;
  return { at: isGrouped ? ['global', 'inputs'] : ['globalDependencies'], item: CONFIG_FILE };
}

/** Disables caching and passes every variable through, since no list could name all tokens and proxy settings. */
export const uncachedTaskSettings = (name: string): RequiredSetting[] => [
  { at: taskKey(name, 'cache'), value: false },
  { at: taskKey(name, 'passThroughEnv'), item: '*' },
];
