// uv.lock, poetry.lock and pdm.lock. Each is a list of `[[package]]` tables.
import { normalizePypiName } from '../../../model/coordinates';
import type { SourceFile, Spanned } from '../../../model/text';
import { parseTomlData } from '../../../syntax/toml-data';
import { asArray, asString, dig, groupBy, once, unique } from '../../../util/collections';
import { nameOf } from '../../../util/paths';
import { contains, PEP440 } from '../../../versioning/pep440';
import { parseOwnCondition } from '../layout';
import { rangeOf, type Requirement, resolveFrom } from '../manifest';
import { intersect, isPossible, parseMarker } from '../markers';

export const LOCK_NAMES = ['uv.lock', 'poetry.lock', 'pdm.lock'];

export type Tool = 'uv' | 'poetry' | 'pdm';

const NAME_LINE = /^name[ \t]*=[ \t]*["']([\w.-]+)/gm;
/** A wheel or an archive, alone on its line. These lines are nine tenths of a lock. */
const FILE_LINE = /^[ \t]+\{ ?(?:url|file) = "[^\n]*\},(?=\r?\n)/gm;
const LOCAL_SOURCE: Readonly<Record<Tool, RegExp>> = {
  uv: /^source *= *\{ *(?:editable|directory|virtual) *= *"([^"\n]+)"/gm,
  poetry: /^type = "directory"\r?\nurl = "([^"\n]+)"/gm,
  pdm: /^path = "([^"\n]+)"/gm,
};

/** Each part of the lock is read on first use, and without a full parse where a regular expression is enough. */
export class NativeLock {
  readonly tool: Tool;
  readonly data = once(() =>
    parseTomlData(
      { ...this.file, text: this.file.text.replace(FILE_LINE, '') },
      `restore it from git, or run \`${this.tool} lock\``,
    ),
  );
  /** The workspace folders of the local projects that it locks. */
  readonly folders = once(() =>
    [...this.file.text.matchAll(LOCAL_SOURCE[this.tool])].map(([, path = '']) => resolveFrom(this.file.path, path)),
  );
  private readonly names = once(() =>
    groupBy(this.file.text.matchAll(NAME_LINE), ([, name = '']) => normalizePypiName(name)),
  );
  private readonly packages = once(() =>
    groupBy(asArray(dig(this.data(), 'package')), (table) => normalizePypiName(String(dig(table, 'name')))),
  );

  constructor(readonly file: SourceFile) {
    this.tool = nameOf(file.path).replace('.lock', '') as Tool;
  }

  /** A string of the `[metadata]` table of Poetry or PDM, without parsing. */
  readMetadata(key: string): Spanned | undefined {
    const table = /^\[metadata\].*(?:\r?\n(?!\[).*)*/m.exec(this.file.text);
    const [, value] = new RegExp(`^${key} *= *["']([^"'\\n]*)`, 'dm').exec(table?.[0] ?? '')?.indices ?? [];
    if (!table || !value) return undefined;
    return { value: table[0].slice(...value), start: table.index + value[0], end: table.index + value[1] };
  }

  /** How many entries a package has, without parsing. */
  count(name: string): number {
    return this.names().get(name)?.length ?? 0;
  }

  /** The locked versions of a package that match the requirement's marker and `range`. */
  findVersions(requirement: Requirement, range = rangeOf(requirement)): string[] {
    const tables = this.packages().get(requirement.name) ?? [];
    const applies = (table: unknown): boolean => {
      const markers = [dig(table, 'resolution-markers') ?? dig(table, 'markers') ?? dig(table, 'marker')].flat();
      return markers.some((marker) =>
        isPossible(intersect(parseMarker(asString(marker) ?? ''), parseOwnCondition(requirement))),
      );
    };
    const versions = tables.filter(applies).flatMap((table) => asString(dig(table, 'version')) ?? []);
    return unique(versions.filter((version) => contains(range, version))).sort((a, b) => PEP440.compare(a, b));
  }
}

export const openLock = (file: SourceFile): NativeLock => new NativeLock(file);
