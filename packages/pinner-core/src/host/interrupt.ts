// A signal ends the process without running `finally` blocks, so cleanup that must always happen is registered here.
import { setImmediate as nextTurn } from 'node:timers/promises';

const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

const cleanups = new Set<() => void>();

function cleanUp(): void {
  for (const cleanup of [...cleanups].reverse()) cleanup();
}

function onSignal(signal: NodeJS.Signals): void {
  // If a program that embeds pinner has its own listener, that program decides whether the process ends.
  if (process.listenerCount(signal) > 0) return;
  try {
    cleanUp();
  } finally {
    process.kill(process.pid, signal);
  }
}

/** Lets the handler run for a signal that arrived during synchronous work. That takes up to two event loop turns. */
export const handlePendingSignals = (): Promise<void> => nextTurn().then(() => nextTurn());

/** Runs `cleanup` if the process is terminated during `action`. A signal never interrupts synchronous code. */
export async function withInterruptCleanup<T>(cleanup: () => void, action: () => Promise<T>): Promise<T> {
  if (cleanups.size === 0) {
    process.on('exit', cleanUp);
    for (const signal of SIGNALS) process.prependOnceListener(signal, onSignal);
  }
  cleanups.add(cleanup);
  try {
    return await action();
  } finally {
    await handlePendingSignals();
    cleanups.delete(cleanup);
    if (cleanups.size === 0) {
      process.off('exit', cleanUp);
      for (const signal of SIGNALS) process.off(signal, onSignal);
    }
  }
}
