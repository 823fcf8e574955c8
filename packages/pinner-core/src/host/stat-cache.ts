import { mkdirSync, readFileSync, renameSync, statSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { remember } from '../util/collections';

/** Some file systems have timestamps this coarse, so a newer file could change again and keep the same stamp. */
const TIMESTAMP_GRANULARITY_MS = 2000;

interface Entry<T> {
  readonly value: T;
  readonly paths: readonly string[];
  readonly stamp: string;
}

interface Stored<T> {
  readonly key: string;
  readonly entries: readonly [string, Entry<T>][];
}

/**
 * Caches results between runs, each until the inode or ctime of one of its paths changes. An I/O error only causes a
 * cache miss.
 */
export class StatCache<T> {
  private readonly started = Date.now();
  private readonly stamps = new Map<string, string | undefined>();
  private readonly old: ReadonlyMap<string, Entry<T>>;
  private readonly next = new Map<string, Entry<T>>();
  private readonly key: string;
  private changed = false;

  /** `key` covers what all results depend on; a different key discards the whole cache. Paths are from `root`. */
  constructor(
    private readonly file: string,
    private readonly root: string,
    key: string,
  ) {
    // Add this code's own ctime: another build of pinner may give different results under the same version number.
    this.key = `${statSync(__filename, { throwIfNoEntry: false })?.ctimeMs} ${key}`;
    this.old = this.load();
  }

  /** `context` is given the paths that the entry was stored with, and returns a key for its other dependencies. */
  get(name: string, context: (paths: readonly string[]) => string): T | undefined {
    const entry = this.old.get(name);
    if (!entry || entry.stamp !== this.computeStamp(entry.paths, context(entry.paths))) return undefined;
    this.next.set(name, entry);
    return entry.value;
  }

  set(name: string, value: T, paths: readonly string[], context: string): void {
    const stamp = this.computeStamp(paths, context);
    if (stamp === undefined) return;
    this.next.set(name, { value, paths, stamp });
    this.changed = true;
  }

  save(): void {
    if (!this.changed) return;
    const temporary = `${this.file}.${process.pid}`;
    try {
      mkdirSync(dirname(this.file), { recursive: true });
      writeFileSync(temporary, JSON.stringify({ key: this.key, entries: [...this.next] } satisfies Stored<T>));
      renameSync(temporary, this.file);
    } catch {
      // The checkout may be read-only, and the cache is optional.
    }
  }

  private load(): Map<string, Entry<T>> {
    try {
      const { key, entries } = JSON.parse(readFileSync(this.file, 'utf8')) as Stored<T>;
      return new Map(key === this.key ? entries : []);
    } catch {
      return new Map();
    }
  }

  private computeStamp(paths: readonly string[], context: string): string | undefined {
    const stamps = paths.map((path) => remember(this.stamps, path, () => this.stat(path)));
    return stamps.includes(undefined) ? undefined : `${context} ${stamps.join()}`;
  }

  private stat(path: string): string | undefined {
    try {
      const status = statSync(`${this.root}/${path}`, { throwIfNoEntry: false });
      if (!status) return '';
      return status.ctimeMs > this.started - TIMESTAMP_GRANULARITY_MS ? undefined : `${status.ino}:${status.ctimeMs}`;
    } catch {
      return undefined;
    }
  }
}
