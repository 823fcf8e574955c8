// Parses and serializes pinner.baseline.json: the floating references that a project had when it adopted pinner.
import validate from '../generated/validate-baseline';
import type { Problem } from '../model/error';
import type { Files } from '../model/files';
import type { Reference } from '../model/reference';
import type { SourceFile } from '../model/text';
import { compareText, groupBy } from '../util/collections';
import { folderOf, joinPath, relativePath } from '../util/paths';
import { redact } from '../util/redact';
import { BASELINE_FILE } from '../workspace/projects';
import { describeSchemaError } from '../workspace/schema-errors';
import { StoredFile, type StoredFormat } from './stored-file';

const FORMAT: StoredFormat = {
  noun: 'baseline',
  version: 1,
  restoreHint: 'restore it from git, or delete it and run `pinner init --baseline`',
};

/** In memory `path` is from the workspace root; on disk it is from the baseline. */
export interface BaselineEntry {
  readonly ecosystem: string;
  readonly path: string;
  readonly name: string;
  readonly source: string;
  readonly requested: string;
  /** How many equal references the file has. */
  readonly count: number;
}

export interface Baseline {
  readonly entries: readonly BaselineEntry[];
  /** Set if the file has merge conflicts. `entries` are then those of both sides. */
  readonly conflict?: Problem;
}

export const baselinePath = (project: string): string => joinPath(project, BASELINE_FILE);

/** `source` is the shortest spelling, which does not change with a default registry's host. */
export function toBaselineEntry(ecosystem: string, reference: Reference): BaselineEntry {
  const { path, name, written, source, coordinates } = reference;
  const address = source?.names.at(-1) ?? [coordinates?.namespace, coordinates?.name].filter(Boolean).join('/');
  const whole = [address, coordinates?.subpath].filter(Boolean).join('//');
  return { ecosystem, path, name: redact(name), source: redact(whole), requested: redact(written), count: 1 };
}

/** Equal for two entries that differ only in their file. */
export const requestKey = ({ ecosystem, name, source, requested }: BaselineEntry): string =>
  [ecosystem, name, source, requested].join('\0');

export const baselineKey = (entry: BaselineEntry): string => `${entry.path}\0${requestKey(entry)}`;

/** One entry for each group of equal ones, sorted. */
function combine(entries: readonly BaselineEntry[], count: (a: number, b: number) => number): BaselineEntry[] {
  return [...groupBy(entries, baselineKey)]
    .sort(([a], [b]) => compareText(a, b))
    .map(([, equal]) => equal.reduce((a, b) => ({ ...a, count: count(a.count, b.count) })));
}

function parseBaseline(file: SourceFile): Baseline {
  const stored = new StoredFile(file, FORMAT);
  const { sides, conflict } = stored.parse((data) => {
    const [error] = validate(data) ? [] : (validate.errors ?? []);
    if (error) throw stored.error(describeSchemaError(error).message);
    // The schema has filled in each `count`.
    return (data as Baseline).entries.map((entry) => ({
      ...entry,
      path: stored.resolvePath(folderOf(file.path), entry.path, 'project'),
    }));
  });
  return { entries: combine(sides.flat(), Math.max), conflict };
}

/** Undefined if the project has no baseline. */
export const readBaseline = (files: Files, project: string): Baseline | undefined =>
  files.parse(baselinePath(project), parseBaseline);

export function serializeBaseline(project: string, all: readonly BaselineEntry[]): string {
  const entries = combine(all, (a, b) => a + b).map(({ ecosystem, path, name, source, requested, count }) => ({
    path: relativePath(project, path),
    ecosystem,
    name,
    source,
    requested,
    ...(count > 1 && { count }),
  }));
  return `${JSON.stringify({ version: FORMAT.version, entries }, null, 2)}\n`;
}
