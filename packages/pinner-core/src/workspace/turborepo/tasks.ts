// The tasks and scripts that a Turborepo needs. `init` adds them, and each task makes sure that they are still there.
import { CONFIG_FILE } from '../../host/root';
import { jsonAt, jsonMembers, type JsonNode } from '../../syntax/json';
import type { Setting } from './required-settings';

export const CHECK = 'pin-check';
export const SHARED = 'pin-check:shared';
export const PIN = 'pin';

export const SCRIPTS = {
  [CHECK]: 'pinner check --turbo package',
  [SHARED]: 'pinner check --turbo shared',
  [PIN]: 'pinner pin --turbo',
} as const;

export type Script = keyof typeof SCRIPTS;

const task = (name: string, key: string): string[] => ['tasks', name, key];

/** `dependsOn`, not `with`: turbo stops a `with` task once its sibling has ended, and then exits 0. */
const cachedCheck = (name: string): Setting[] => [
  { at: task(name, 'dependsOn'), item: `//#${SHARED}` },
  { at: task(name, 'inputs'), item: '$TURBO_DEFAULT$' },
  { at: task(name, 'inputs'), item: `$TURBO_ROOT$/${CONFIG_FILE}` },
  { at: task(name, 'env'), item: 'PINNER_BASE' },
];

/** What a cached or skipped check rests on. A task such as `web#pin-check` inherits nothing, so it needs all of it. */
export function checkSettings(config: JsonNode): Setting[] {
  const isGrouped = jsonAt(config, 'futureFlags', 'globalConfiguration')?.value === true;
  const overrides = jsonMembers(jsonAt(config, 'tasks'))
    .map(({ key }) => key.value)
    .filter((name) => name.endsWith(`#${CHECK}`));
  return [
    // `--affected` does not look at a task's inputs.
    { at: isGrouped ? ['global', 'inputs'] : ['globalDependencies'], item: CONFIG_FILE },
    ...[CHECK, `//#${CHECK}`, ...overrides].flatMap(cachedCheck),
    { at: task(`//#${SHARED}`, 'cache'), value: false },
    // Its hash is part of every package's. By default it would be that of the whole repository.
    { at: task(`//#${SHARED}`, 'inputs'), item: CONFIG_FILE },
    { at: task(`//#${SHARED}`, 'passThroughEnv'), item: '*' },
  ];
}

/** Tokens, proxies and credential helpers have names that no list could foresee. */
export const uncached = (name: string): Setting[] => [
  { at: task(name, 'cache'), value: false },
  { at: task(name, 'passThroughEnv'), item: '*' },
];
