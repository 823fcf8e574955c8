// uv.lock repeats each local project's requirements, and is out of date when they differ.
import { PinnerError } from '../../../model/error';
import type { Edit, SourceFile } from '../../../model/text';
import { insert, replace } from '../../../syntax/edits';
import { parseToml, type TomlItem, tomlString } from '../../../syntax/toml';
import { groupBy, unique } from '../../../util/collections';
import { normalizeSpecifier } from '../../../versioning/pep440';
import type { Layout } from '../layout';
import { type Manifest, rangeOf, type Requirement } from '../manifest';
import { intersect, isPossible, parseMarker } from '../markers';
import type { NativeLock } from './native-lock';
import { staleLockError } from './stale';
import { findSection } from './uv-sections';

const LIST =
  /^(?:package\/0\/metadata\/(?:requires-dist|requires-dev\/([^/]+))|manifest\/dependency-groups\/([^/]+))\/\d+$/;

/** One `{ name = …, specifier = … }`. */
interface Entry {
  /** Set for a dependency group. */
  readonly group?: string;
  readonly fields: ReadonlyMap<string, TomlItem>;
}

function parseEntries(section: SourceFile): Entry[] {
  const byParent = groupBy(parseToml(section).items, ({ path }) => path.slice(0, -1).join('/'));
  return [...byParent].flatMap(([parent, items]) => {
    const match = LIST.exec(parent);
    return match
      ? [{ group: match[1] ?? match[2], fields: new Map(items.map((item) => [String(item.path.at(-1)), item])) }]
      : [];
  });
}

function readField({ fields }: Entry, key: string): string {
  const item = fields.get(key);
  return (item && tomlString(item)?.value) ?? '';
}

/** The requirements that a lock entry represents. A group's entries also come from the groups that it includes. */
function findMatchingRequirements(layout: Layout, entry: Entry, requirements: readonly Requirement[]): Requirement[] {
  const marker = readField(entry, 'marker');
  const extra = /\bextra == '([^']+)'/.exec(marker)?.[1];
  const similar = requirements.filter(
    (each) =>
      each.name === readField(entry, 'name') &&
      normalizeSpecifier(rangeOf(each)) === normalizeSpecifier(readField(entry, 'specifier')) &&
      layout.isNeverInstalled(each) === layout.isNeverInstalled({ ...each, marker }) &&
      isPossible(intersect(layout.computeCondition(each), parseMarker(marker))),
  );
  const entryGroup = entry.group === undefined ? (extra === undefined ? '' : `extra:${extra}`) : `group:${entry.group}`;
  const inGroup = similar.filter(({ group }) => group === entryGroup);
  const lines =
    inGroup.length > 0
      ? inGroup
      : similar.filter(({ group }) => group.startsWith('group:') === (entry.group !== undefined));
  // uv rewrites markers, so they cannot be compared as text.
  const isBare = /^(extra == '[^']+')?$/.test(marker);
  const closest = lines.filter((line) => (line.marker === '') === isBare);
  return closest.length > 0 ? closest : lines;
}

/** `pins` has the new version of each requirement that this run rewrites. */
export function rewriteSpecifiers(
  layout: Layout,
  lock: NativeLock,
  manifest: Manifest,
  pins: ReadonlyMap<Requirement, string>,
): Edit[] {
  const section = findSection(lock, manifest);
  const entries = section ? parseEntries(section) : [];
  if (!section || entries.length === 0) return [];
  const requirements = layout.listRequirements(manifest).filter(({ tool }) => tool === undefined);
  const unseen = new Set(requirements.filter((each) => pins.has(each)));
  const edits = entries.flatMap((entry): Edit[] => {
    const lines = findMatchingRequirements(layout, entry, requirements);
    for (const line of lines) unseen.delete(line);
    const [version, ...others] = unique(lines.map((line) => pins.get(line)));
    if (others.length > 0) {
      const message = `one entry stands for several lines of ${lines[0]?.name}, and pinning would make them differ`;
      throw new PinnerError({ code: 'lock', message, hint: `exempt all of them in ${manifest.path}, or none` });
    }
    if (version === undefined) return [];
    const { path, start } = section;
    const old = entry.fields.get('specifier')?.node.range;
    if (old) return [replace(path, { start: start + old[0], end: start + old[1] }, `"==${version}"`)];
    const end = Math.max(...['name', 'extras', 'marker'].map((key) => entry.fields.get(key)?.node.range[1] ?? 0));
    return [insert(path, start + end, `, specifier = "==${version}"`)];
  });
  const [missing] = unseen;
  if (missing) throw staleLockError(lock, `it does not have ${missing.name}${rangeOf(missing)} of ${manifest.path}`);
  return edits;
}
