import type { ChildProcess, ChildProcessWithoutNullStreams } from 'node:child_process';
import { rmSync } from 'node:fs';
import { mkdtemp, realpath, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { x as start } from 'tinyexec';
import { codeOf } from '../model/error';
import { LIMITS } from '../model/limits';
import { startTrace } from './debug';
import type { Environment } from './environment';
import { withInterruptCleanup } from './interrupt';
import { findProgram } from './path-lookup';

export interface ProcessOptions {
  readonly env: Environment;
  readonly cwd?: string;
  readonly input?: string | Uint8Array;
  readonly timeoutMs?: number;
}

export interface ProcessResult {
  readonly ok: boolean;
  readonly stdout: Buffer;
  /** The end of the program's stderr, or the reason why pinner stopped it. */
  readonly stderr: string;
}

/** Kills a program and its child processes. */
function killGroup(child: ChildProcess): void {
  try {
    if (child.pid !== undefined) process.kill(-child.pid, 'SIGKILL');
  } catch {
    child.kill('SIGKILL');
  }
}

function collectResult(
  child: ChildProcessWithoutNullStreams,
  { input, timeoutMs = 600_000 }: ProcessOptions,
): Promise<ProcessResult | undefined> {
  return new Promise((resolve) => {
    const chunks: Buffer[] = [];
    let [size, stderr] = [0, ''];
    const complete = (result: ProcessResult | undefined): void => {
      clearTimeout(timer);
      resolve(result);
    };
    const stop = (cause: string): void => {
      killGroup(child);
      // On Windows the program that a .cmd file started lives on, and its pipes would keep pinner running.
      for (const stream of [child.stdout, child.stderr]) stream.destroy();
      complete({ ok: false, stdout: Buffer.alloc(0), stderr: cause });
    };
    const timer = setTimeout(() => stop(`no answer within ${timeoutMs / 1000} seconds`), timeoutMs);
    child.stdout.on('data', (chunk: Buffer) => {
      if ((size += chunk.length) > LIMITS.responseBytes) stop(`it printed more than ${LIMITS.responseBytes >> 20} MB`);
      else chunks.push(chunk);
    });
    child.stderr.setEncoding('utf8').on('data', (text: string) => (stderr = (stderr + text).slice(-4000)));
    child.on('error', (error) => (codeOf(error) === 'ENOENT' ? complete(undefined) : stop(error.message)));
    child.on('close', (code) => complete({ ok: code === 0, stdout: Buffer.concat(chunks), stderr: stderr.trim() }));
    // A program may exit without reading its input. Ignore the write error: the exit code shows what happened.
    child.stdin.on('error', () => undefined).end(input);
  });
}

/**
 * Runs a program, which on Windows may be a .cmd file. Returns undefined if it is not installed. The program gets its
 * own session, so it has no terminal to prompt on, and Ctrl-C stops it only through pinner.
 */
export async function runProcess(
  command: string,
  args: readonly string[],
  options: ProcessOptions,
): Promise<ProcessResult | undefined> {
  const { env, cwd } = options;
  const endTrace = startTrace(env, [command, ...args]);
  const program = findProgram(command, env);
  if (program === undefined) {
    endTrace('not installed');
    return undefined;
  }
  const nodeOptions = { env, cwd, detached: process.platform !== 'win32' };
  const child = start(program, args, { nodeOptions, nodePath: false, inheritEnv: false })
    .process as ChildProcessWithoutNullStreams;
  const result = await withInterruptCleanup(
    () => killGroup(child),
    () => collectResult(child, options),
  );
  endTrace(!result ? 'not installed' : child.exitCode === null ? 'stopped' : `exit ${child.exitCode}`);
  return result;
}

export async function withTemporaryFolder<T>(action: (folder: string) => Promise<T>): Promise<T> {
  const folder = await realpath(await mkdtemp(join(tmpdir(), 'pinner-')));
  try {
    return await withInterruptCleanup(
      () => rmSync(folder, { recursive: true, force: true }),
      () => action(folder),
    );
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}
