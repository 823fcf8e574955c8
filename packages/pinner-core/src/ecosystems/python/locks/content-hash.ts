// Poetry and PDM record a hash of the parts of pyproject.toml that a lock depends on.
import { normalizePypiName } from '../../../model/coordinates';
import type { Edit, Spanned } from '../../../model/text';
import { replace } from '../../../syntax/edits';
import { asArray, compareText, dig, isRecord } from '../../../util/collections';
import type { NativeLock } from './native-lock';
import { staleLockError } from './stale';
import { sha256 } from '../../../util/digest';

export const STALE_HASH = 'its content hash is not that of pyproject.toml';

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

/** The hash that a lock records. It is found without parsing the lock. */
export function readContentHash(lock: NativeLock): Spanned | undefined {
  const recorded = lock.readMetadata(lock.tool === 'poetry' ? 'content-hash' : 'content_hash');
  const value = recorded?.value.replace(/^sha256:/, '');
  return recorded && value ? { value, start: recorded.end - value.length, end: recorded.end } : undefined;
}

/** A project's hash by each scheme that some version of the lock's tool uses. */
export const listContentHashes = ({ tool }: NativeLock, data: unknown): string[] =>
  (tool === 'poetry' ? listPoetryHashInputs : listPdmHashInputs)(data).map((content) => sha256(pythonJson(content)));

/**
 * Hashes the edited project with the scheme that produced the recorded hash, so that the tool version that wrote the
 * lock accepts it.
 */
export function rewriteContentHash(lock: NativeLock, before: unknown, after: unknown): Edit[] {
  const recorded = readContentHash(lock);
  if (!recorded) return [];
  const next = listContentHashes(lock, after)[listContentHashes(lock, before).indexOf(recorded.value)];
  if (next === undefined) throw staleLockError(lock, STALE_HASH);
  return [replace(lock.file.path, recorded, next)];
}
