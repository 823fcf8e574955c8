// In a yarn.lock an entry's header lists every descriptor, `name@range`, that resolves to it. Yarn keeps exactly those
// that something asks for, sorted, and sorts the entries by header. A frozen install fails on anything else.
import type { Edit, SourceFile } from '../../../model/text';
import { applyEdits, replace } from '../../../syntax/edits';
import { newlineAt } from '../../../syntax/lines';
import { listChildren, type Outline } from '../../../syntax/yaml/lockfile-outline';
import { compareText, unique } from '../../../util/collections';

export interface HeaderStyle {
  split(key: string): string[];
  /** The header's text, including its colon. */
  format(descriptors: readonly string[], newline: string): string;
  sortKey(descriptors: readonly string[]): string;
}

/** Adds the descriptor `to` to the entry that has `from`, and removes `from` unless it is `stillUsed`. */
export interface Rename {
  readonly from: string;
  readonly to: string;
  readonly stillUsed: boolean;
}

/** The name and range of each dependency of an entry. */
export const listEntryDependencies = (entry: Outline): Outline[] =>
  ['dependencies', 'optionalDependencies'].flatMap((section) => listChildren(entry.get(section)));

export class YarnEntries {
  readonly all: readonly Outline[];
  private readonly byDescriptor = new Map<string, Outline>();

  constructor(
    private readonly file: SourceFile,
    root: Outline,
    private readonly style: HeaderStyle,
  ) {
    this.all = listChildren(root).filter(({ key }) => key.value !== '__metadata');
    for (const entry of this.all) {
      // Berry binds a descriptor with a relative path to the package that wrote it.
      for (const descriptor of this.descriptors(entry)) this.byDescriptor.set(descriptor.split('::')[0] ?? '', entry);
    }
  }

  get(descriptor: string): Outline | undefined {
    return this.byDescriptor.get(descriptor);
  }

  descriptors(entry: Outline): string[] {
    return this.style.split(entry.key.value);
  }

  /** The lock's text with the renames, and with `edits` inside some entries. */
  rewrite(renames: readonly Rename[], edits?: ReadonlyMap<Outline | undefined, readonly Edit[]>): string {
    const headers = new Map<Outline, string[]>();
    for (const { from, to, stillUsed } of renames) {
      const entry = this.get(from);
      if (!entry) continue;
      const kept = (headers.get(entry) ?? this.descriptors(entry)).filter((each) => stillUsed || each !== from);
      headers.set(entry, unique(this.get(to) ? kept : [...kept, to]).sort(compareText));
    }
    const order = this.sortEntries(headers);
    // Write the entries into the existing slots in their new order, so that the text between entries is kept.
    const placed = this.all.map((slot, index): Edit => {
      const entry = order[index];
      if (entry) return replace(this.file.path, slot, this.renderEntry(entry, headers.get(entry), edits?.get(entry)));
      return replace(this.file.path, { start: this.all[index - 1]?.end ?? slot.start, end: slot.end }, '');
    });
    return applyEdits(this.file, placed);
  }

  /**
   * The new order of the entries. An entry moves only past those that sort between its old header and its new one. An
   * entry with no descriptor left is dropped.
   */
  private sortEntries(headers: ReadonlyMap<Outline, readonly string[]>): Outline[] {
    const order = this.all.filter((entry) => headers.get(entry)?.length !== 0);
    const keys = new Map(order.map((entry) => [entry, this.style.sortKey(this.descriptors(entry))]));
    for (const [entry, header] of headers) {
      const [old, next] = [keys.get(entry), this.style.sortKey(header)];
      if (old === undefined) continue;
      const [low, high, step] = next < old ? [next, old, -1] : [old, next, 1];
      const isBetween = (other: Outline | undefined): boolean => {
        const key = other && keys.get(other);
        return key !== undefined && low < key && key < high;
      };
      const from = order.indexOf(entry);
      let index = from;
      while (isBetween(order[index + step])) index += step;
      order.splice(index, 0, ...order.splice(from, 1));
      keys.set(entry, next);
    }
    return order;
  }

  private renderEntry(entry: Outline, header: readonly string[] | undefined, edits: readonly Edit[] = []): string {
    const { path, text } = this.file;
    const inside = [...edits];
    if (header) {
      const span = { start: entry.start, end: text.indexOf(':', entry.key.end) + 1 };
      inside.push(replace(path, span, this.style.format(header, newlineAt(text, entry.start))));
    }
    const shifted = inside.map((edit) => ({ ...edit, start: edit.start - entry.start, end: edit.end - entry.start }));
    return applyEdits({ path, text: text.slice(entry.start, entry.end) }, shifted);
  }
}
