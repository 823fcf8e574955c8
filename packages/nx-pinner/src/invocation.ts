// Nx keeps `--base` to itself, and hashes a flag's text but not what it names. So the plugin reads the command line
// before the tasks start, and hands what it found to the fingerprint and the executors in one variable.
import { randomUUID } from 'node:crypto';
import { parseArgs } from 'node:util';
import type { NxJsonConfiguration } from '@nx/devkit';

export const INVOCATION = 'PINNER_NX_INVOCATION';

/** Options whose effect no hash can follow: a file that is no input, and the answers of registries. */
export const UNHASHABLE = ['config', 'outdated', 'verify'] as const;

/** What Nx is given as its base where there is no earlier commit. */
const EMPTY_TREE = '4b825dc642cb6eb9a060e54bf8d69288fbee4904';

export interface Invocation {
  /** The value of `--base`. */
  readonly base?: string;
  /** Set under `nx affected`, with the base that Nx takes when neither `--base` nor NX_BASE names one. */
  readonly affected?: { readonly defaultBase?: string };
  /** Set if the command line has an unhashable option, to keep the run from the cache. */
  readonly nonce?: string;
}

export function invocationOf(argv: readonly string[], nxJson: NxJsonConfiguration): Invocation {
  const args = argv.slice(2).filter((arg) => arg !== '--');
  const { values, positionals } = parseArgs({ args, options: { base: { type: 'string' } }, strict: false });
  const configured = nxJson.defaultBase ?? nxJson.affected?.defaultBase ?? 'main';
  // These choose the changed files without a base, so the default branch need not exist.
  const defaultBase = values.files ? undefined : values.uncommitted || values.untracked ? 'HEAD' : configured;
  return {
    base: typeof values.base === 'string' ? values.base : undefined,
    affected: /^affected(:|$)/.test(positionals[0] ?? '') ? { defaultBase } : undefined,
    nonce: UNHASHABLE.some((name) => name in values) ? randomUUID() : undefined,
  };
}

export const currentInvocation = (): Invocation => JSON.parse(process.env[INVOCATION] ?? '{}') as Invocation;

/** The commit whose policy applies. Under `nx affected`, `--base` is Nx's own flag, and PINNER_BASE goes before it. */
export function baseOf({ base, affected }: Invocation, { PINNER_BASE, NX_BASE } = process.env): string | undefined {
  if (!affected) return base || PINNER_BASE || undefined;
  const ofNx = base || NX_BASE || affected.defaultBase;
  return PINNER_BASE || (ofNx === EMPTY_TREE ? undefined : ofNx);
}
