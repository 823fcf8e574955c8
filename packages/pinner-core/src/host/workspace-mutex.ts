// Lets one run at a time write to a workspace. Each run puts down a marker of its own and then looks for others, so
// removing a dead run's marker can never remove a live one's.
import { randomUUID } from 'node:crypto';
import { lstatSync, mkdirSync, readdirSync, rmdirSync, rmSync, statSync, utimesSync, writeFileSync } from 'node:fs';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { codeOf, messageOf, PinnerError } from '../model/error';
import { ifInterrupted } from './interrupt';
import { RUN_FOLDER } from './journal';

const HEARTBEAT_MS = 5000;
/** For a marker whose process cannot be asked: another machine's, or one whose id was used again. */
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

function quietly(action: () => void): void {
  try {
    action();
  } catch {
    // Another run's marker or a journal keeps the folder, or someone has removed it.
  }
}

function leave(folder: string, marker: string): void {
  quietly(() => rmSync(join(folder, marker), { force: true }));
  quietly(() => rmdirSync(folder));
}

function tryToEnter(folder: string, marker: string): boolean {
  try {
    mkdirSync(folder, { recursive: true });
    if (lstatSync(folder).isSymbolicLink()) throw new Error('it is a symbolic link');
    writeFileSync(join(folder, marker), '');
  } catch (error) {
    if (codeOf(error) === 'ENOENT') return false; // A run that was leaving took the folder away.
    leave(folder, marker);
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

async function holding<T>(folder: string, marker: string, action: () => Promise<T>): Promise<T> {
  while (!tryToEnter(folder, marker)) {
    await sleep(25 + Math.random() * 100);
  }
  const heartbeat = setInterval(
    () => quietly(() => utimesSync(join(folder, marker), new Date(), new Date())),
    HEARTBEAT_MS,
  );
  try {
    return await action();
  } finally {
    clearInterval(heartbeat);
    leave(folder, marker);
  }
}

/** Runs `action` once no other run holds the workspace. */
export function exclusively<T>(root: string, action: () => Promise<T>): Promise<T> {
  const folder = join(root, RUN_FOLDER);
  const marker = `run.${process.pid}.${randomUUID()}.${encodeURIComponent(hostname())}`;
  return ifInterrupted(
    () => leave(folder, marker),
    () => holding(folder, marker, action),
  );
}
