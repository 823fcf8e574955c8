// A signal ends the process without running any `finally`, so what must not outlive a run is registered here.
import { setImmediate as nextTurn } from 'node:timers/promises';

const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

const cleanups = new Set<() => void>();

function cleanUp(): void {
  for (const cleanup of [...cleanups].reverse()) cleanup();
}

function onSignal(signal: NodeJS.Signals): void {
  // A program that embeds pinner and listens itself decides whether the process ends.
  if (process.listenerCount(signal) > 0) return;
  try {
    cleanUp();
  } finally {
    process.kill(process.pid, signal);
  }
}

/** Lets a signal that came during synchronous work take effect. It is delivered between two turns. */
export const heedSignals = (): Promise<void> => nextTurn().then(() => nextTurn());

/** Runs `cleanup` if the process is ended during `action`. A signal never cuts into the action's synchronous steps. */
export async function ifInterrupted<T>(cleanup: () => void, action: () => Promise<T>): Promise<T> {
  if (cleanups.size === 0) {
    process.on('exit', cleanUp);
    for (const signal of SIGNALS) process.prependOnceListener(signal, onSignal);
  }
  cleanups.add(cleanup);
  try {
    return await action();
  } finally {
    await heedSignals();
    cleanups.delete(cleanup);
    if (cleanups.size === 0) {
      process.off('exit', cleanUp);
      for (const signal of SIGNALS) process.off(signal, onSignal);
    }
  }
}
