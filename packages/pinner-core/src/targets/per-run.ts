import type { Lookups } from '../model/ports';
import { remember } from '../util/collections';

/** A cache that lasts as long as one run's registry clients, for what is made of their answers. */
export function createRunCache<T>(): (lookups: Lookups, key: string, compute: () => T) => T {
  const byRun = new WeakMap<Lookups, Map<string, T>>();
  return (lookups, key, compute) =>
    remember(
      remember(byRun, lookups, () => new Map<string, T>()),
      key,
      compute,
    );
}
