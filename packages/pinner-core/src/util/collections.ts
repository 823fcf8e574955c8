/** Orders by code unit, so that a lock sorts the same in every locale. */
export const compareText = (a: string, b: string): number => (a < b ? -1 : a > b ? 1 : 0);

export const unique = <T>(items: Iterable<T>): T[] => [...new Set(items)];

export function uniqueBy<T>(items: Iterable<T>, key: (item: T) => string): T[] {
  const first = new Map<string, T>();
  for (const item of items) remember(first, key(item), () => item);
  return [...first.values()];
}

export function groupBy<T, K>(items: Iterable<T>, key: (item: T) => K): Map<K, T[]> {
  const groups = new Map<K, T[]>();
  for (const item of items) remember(groups, key(item), () => []).push(item);
  return groups;
}

interface Cache<K, V> {
  has(key: K): boolean;
  get(key: K): V | undefined;
  set(key: K, value: V): unknown;
}

/** The cached value for `key`, computed on first use. Caching a promise makes concurrent callers share one lookup. */
export function remember<K, V>(cache: Cache<K, V>, key: K, compute: () => NoInfer<V>): V {
  const known = cache.get(key);
  if (known !== undefined || cache.has(key)) return known as V;
  const value = compute();
  cache.set(key, value);
  return value;
}

export function once<T>(compute: () => T): () => T {
  let result: { value: T } | undefined;
  return () => (result ??= { value: compute() }).value;
}

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** Walks into parsed data of unknown shape. */
export function dig(value: unknown, ...keys: string[]): unknown {
  return keys.reduce((node, key) => (isRecord(node) && Object.hasOwn(node, key) ? node[key] : undefined), value);
}

export const asArray = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);

export const asString = (value: unknown): string | undefined => (typeof value === 'string' ? value : undefined);
