// Lets only one run at a time write to a workspace. Each run creates its own marker file and then looks for others, so
// removing a dead run's marker can never remove a live run's.
import { randomUUID } from 'node:crypto';
import { lstatSync, mkdirSync, readdirSync, rmdirSync, rmSync, statSync, utimesSync, writeFileSync } from 'node:fs';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { codeOf, messageOf, PinnerError } from '../model/error';
import { withInterruptCleanup } from './interrupt';
import { RUN_FOLDER } from './journal';

const HEARTBEAT_MS = 5000;
/** A marker without a heartbeat for this long is stale. That covers other machines' runs, and reused process ids. */
const STALE_MS = 120_000;
const MARKER = /^run\.(\d+)\.[\w-]+\.(.*)$/;

function isAlive(folder: string, marker: string): boolean {
  const [, pid, host] = MARKER.exec(marker) ?? [];
  const touched = statSync(join(folder, marker), { throwIfNoEntry: false })?.mtimeMs ?? 0;
  if (Math.abs(Date.now() - touched) > STALE_MS) return false;
  try {
    return host !== encodeURIComponent(hostname()) || process.kill(Number(pid), 0);
  } catch (error) {
    return codeOf(error) === 'EPERM';
  }
}

function ignoreErrors(action: () => void): void {
  try {
    action();
  } catch {
    // The folder still holds another run's marker or a journal, or it has already been removed.
  }
}

function release(folder: string, marker: string): void {
  ignoreErrors(() => rmSync(join(folder, marker), { force: true }));
  ignoreErrors(() => rmdirSync(folder));
}

function tryToAcquire(folder: string, marker: string): boolean {
  try {
    mkdirSync(folder, { recursive: true });
    if (lstatSync(folder).isSymbolicLink()) throw new Error('it is a symbolic link');
    writeFileSync(join(folder, marker), '');
  } catch (error) {
    if (codeOf(error) === 'ENOENT') return false; // Another run removed the folder as it released the mutex.
    release(folder, marker);
    const message = `cannot be written: ${messageOf(error)}`;
    throw new PinnerError(
      { code: 'write', path: RUN_FOLDER, message, hint: 'check the disk and its permissions' },
      { cause: error },
    );
  }
  const others = readdirSync(folder).filter((name) => name !== marker && MARKER.test(name));
  const free = !others.some((other) => isAlive(folder, other));
  for (const name of free ? others : [marker]) rmSync(join(folder, name), { force: true });
  return free;
}

async function acquireAndRun<T>(folder: string, marker: string, action: () => Promise<T>): Promise<T> {
  while (!tryToAcquire(folder, marker)) {
    await sleep(25 + Math.random() * 100);
  }
  const heartbeat = setInterval(
    () => ignoreErrors(() => utimesSync(join(folder, marker), new Date(), new Date())),
    HEARTBEAT_MS,
  );
  try {
    return await action();
  } finally {
    clearInterval(heartbeat);
    release(folder, marker);
  }
}

/** Waits for the workspace mutex, and holds it while `action` runs. */
export function withWorkspaceMutex<T>(root: string, action: () => Promise<T>): Promise<T> {
  const folder = join(root, RUN_FOLDER);
  const marker = `run.${process.pid}.${randomUUID()}.${encodeURIComponent(hostname())}`;
  return withInterruptCleanup(
    () => release(folder, marker),
    () => acquireAndRun(folder, marker, action),
  );
}
