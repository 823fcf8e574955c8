// Nx does not pass `--base` to executors, and it hashes a flag's text but not what the flag refers to. So the plugin
// reads the command line before the tasks start, and passes the result to the fingerprint script and the executors in
// one environment variable.
import { randomUUID } from 'node:crypto';
import { parseArgs } from 'node:util';
import type { NxJsonConfiguration } from '@nx/devkit';

export const INVOCATION_VARIABLE = 'PINNER_NX_INVOCATION';

/** Options whose effect Nx cannot hash: `config` names a file that is not an input, and the others query registries. */
export const UNHASHABLE_OPTIONS = ['config', 'outdated', 'verify'] as const;

/** Git's empty tree, which is passed to Nx as the base when there is no earlier commit. */
const EMPTY_TREE = '4b825dc642cb6eb9a060e54bf8d69288fbee4904';

export interface Invocation {
  /** The value of `--base`. */
  readonly base?: string;
  /** Set under `nx affected`. `defaultBase` is the base that Nx uses if neither `--base` nor NX_BASE is set. */
  readonly affected?: { readonly defaultBase?: string };
  /** A random value that forces a cache miss. It is set if the command line has an unhashable option. */
  readonly nonce?: string;
  /** Whether Nx may hide the output of every passing task. Undefined under `nx run`, where that depends on the task. */
  readonly hidesOutput?: boolean;
  /** Where an executor leaves the errors that are to be printed after the tasks. */
  readonly errorsFile?: string;
  /** Whether the plugin's hooks run in the Nx daemon. */
  readonly hasDaemon?: boolean;
}

/** Early releases of Nx 21 pass no command line. */
export const argvOf = ({ argv = [] }: { readonly argv?: readonly string[] }): readonly string[] => argv;

export function parseInvocation(argv: readonly string[], nxJson: NxJsonConfiguration): Invocation {
  const args = argv.slice(2).filter((arg) => arg !== '--');
  const { values, positionals } = parseArgs({ args, options: { base: { type: 'string' } }, strict: false });
  const configured = nxJson.defaultBase ?? nxJson.affected?.defaultBase ?? 'main';
  // With these flags Nx finds the changed files without the default branch, so that branch need not exist.
  const defaultBase = values.files ? undefined : values.uncommitted || values.untracked ? 'HEAD' : configured;
  return {
    base: typeof values.base === 'string' ? values.base : undefined,
    affected: /^affected(:|$)/.test(positionals[0] ?? '') ? { defaultBase } : undefined,
    nonce: UNHASHABLE_OPTIONS.some((name) => name in values) ? randomUUID() : undefined,
    hidesOutput: values.verbose === true ? false : /^(run-many|affected)(:|$)/.test(positionals[0] ?? '') || undefined,
  };
}

export const currentInvocation = (): Invocation => JSON.parse(process.env[INVOCATION_VARIABLE] ?? '{}') as Invocation;

/** The commit whose policy applies. Under `nx affected`, `--base` is Nx's own flag, so PINNER_BASE overrides it. */
export function chooseBase({ base, affected }: Invocation, { PINNER_BASE, NX_BASE } = process.env): string | undefined {
  if (!affected) return base || PINNER_BASE || undefined;
  const nxBase = base || NX_BASE || affected.defaultBase;
  return PINNER_BASE || (nxBase === EMPTY_TREE ? undefined : nxBase);
}
