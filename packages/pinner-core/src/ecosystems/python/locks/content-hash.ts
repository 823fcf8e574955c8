// Poetry and PDM record a hash of the parts of pyproject.toml that a lock depends on.
import { createHash } from 'node:crypto';
import { normalizePypiName } from '../../../model/coordinates';
import type { Edit } from '../../../model/text';
import { replace } from '../../../syntax/edits';
import { asArray, asString, compareText, dig, isRecord } from '../../../util/collections';
import type { NativeLock } from './native-lock';
import { staleLockError } from './stale';

/** What Python's `json.dumps(value, sort_keys=True)` gives. */
function pythonJson(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(pythonJson).join(', ')}]`;
  if (isRecord(value)) {
    const keys = Object.keys(value).sort(compareText);
    return `{${keys.map((key) => `${pythonJson(key)}: ${pythonJson(value[key])}`).join(', ')}}`;
  }
  return JSON.stringify(value ?? null).replace(
    /[^ -~]/g,
    (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}

const entriesOf = (table: unknown): [string, unknown][] => Object.entries(isRecord(table) ? table : {});

const pick = (table: unknown, keys: readonly string[]): Record<string, unknown> =>
  Object.fromEntries(entriesOf(table).filter(([key]) => keys.includes(key)));

/** The data that Poetry hashes: since 2.3, since 2.0, and before 2.0. */
function listPoetryHashInputs(data: unknown): unknown[] {
  const legacy = { dependencies: null, source: null, extras: null, 'dev-dependencies': null };
  const poetry = pick(dig(data, 'tool', 'poetry'), [...Object.keys(legacy), 'group']);
  const project = pick(dig(data, 'project'), ['requires-python', 'dependencies', 'optional-dependencies']);
  return [{ project, 'dependency-groups': dig(data, 'dependency-groups') }, { project }, {}].map((tables) => {
    const standard = entriesOf(tables).filter(([, table]) => entriesOf(table).length > 0);
    return standard.length > 0 ? { ...Object.fromEntries(standard), tool: { poetry } } : { ...legacy, ...poetry };
  });
}

/**
 * The data that PDM hashes: now, and in versions that did not yet read `[dependency-groups]` or all of `resolution`.
 */
function listPdmHashInputs(data: unknown): unknown[] {
  const pdm = dig(data, 'tool', 'pdm');
  const groups = new Map<string, unknown[]>();
  for (const [name, list] of [
    ...entriesOf(dig(data, 'dependency-groups')),
    ...entriesOf(dig(pdm, 'dev-dependencies')),
  ]) {
    groups.set(normalizePypiName(name), [...(groups.get(normalizePypiName(name)) ?? []), ...asArray(list)]);
  }
  const common = {
    sources: dig(pdm, 'source') ?? [],
    dependencies: dig(data, 'project', 'dependencies') ?? [],
    'optional-dependencies': dig(data, 'project', 'optional-dependencies') ?? {},
    'requires-python': dig(data, 'project', 'requires-python') ?? '',
  };
  const resolutions = [
    { resolution: dig(pdm, 'resolution') ?? {} },
    { overrides: dig(pdm, 'resolution', 'overrides') ?? {} },
  ];
  return [Object.fromEntries(groups), dig(pdm, 'dev-dependencies') ?? {}].flatMap((dev) =>
    resolutions.map((resolution) => ({ ...common, ...resolution, 'dev-dependencies': dev })),
  );
}

/**
 * Hashes the edited project with the scheme that produced the recorded hash, so that the tool version that wrote the
 * lock accepts it.
 */
export function rewriteContentHash(lock: NativeLock, before: unknown, after: unknown): Edit[] {
  const [key, contents] =
    lock.tool === 'poetry' ? ['content-hash', listPoetryHashInputs] : ['content_hash', listPdmHashInputs];
  const recorded = asString(dig(lock.data(), 'metadata', key))?.replace(/^sha256:/, '');
  if (recorded === undefined) return [];
  const hashes = (data: unknown): string[] =>
    contents(data).map((content) => createHash('sha256').update(pythonJson(content)).digest('hex'));
  const next = hashes(after)[hashes(before).indexOf(recorded)];
  const start = lock.file.text.indexOf(recorded, lock.file.text.search(/^\[metadata\]/m));
  if (next === undefined || start < 0) throw staleLockError(lock, `its ${key} is not that of pyproject.toml`);
  return [replace(lock.file.path, { start, end: start + recorded.length }, next)];
}
