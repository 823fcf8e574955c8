// Turns computed sources into references. A reference stands where its ref is written, and all the units that share
// that string share the reference.
import type { View } from '../../../model/ecosystem';
import { isPinned, type Reference, skip, type Source } from '../../../model/reference';
import { toGitSourceName } from '../../../targets/git-address';
import { compareText, groupBy, unique, uniqueBy } from '../../../util/collections';
import { joinPath } from '../../../util/paths';
import { parseSource } from '../address';
import { rawText } from '../constraint';
import type { ModuleData } from '../data';
import type { Facts } from '../extract';
import { CONFIGURATION_FILES, isTerragruntUnit, UNIT_FILES } from '../files';
import type { SourcedCall } from '../module-call';
import { mergeCalls, toPolicySource } from '../modules';
import type { Readers } from './readers';
import { findRefSlot, type RefSlot } from './ref-slot';
import { callSite } from './sites';
import type { Unit, UnitSource } from './unit';
import { isText, type Origin, ROOT_MARK, toKnownStart, toPieces } from './values';

/** A reference, and the units whose files gave it its state. */
export interface UnitReference<Data = ModuleData> {
  readonly reference: Reference<Data>;
  readonly units: readonly Unit[];
}

const SOURCE_FILES = [...CONFIGURATION_FILES, ...UNIT_FILES, '*.hcl'];

interface Pinnable {
  readonly source: UnitSource;
  readonly text: string;
  readonly slot: RefSlot;
}

export interface SourceContext {
  readonly view: View<Facts>;
  readonly readers: Readers;
  /** The files whose `source` another expression may read. Elsewhere a `source` has no other reader. */
  readonly withReadSource: ReadonlySet<string>;
  findDefaultHost(path: string): string;
}

/** The reference that the call would have if `text` were written out as its source. */
function toWrittenOut(context: SourceContext, call: SourcedCall, text: string): Reference<ModuleData> | undefined {
  const { start, end } = call.source.value;
  const value = { start, end, literal: () => text, members: () => undefined, literals: () => undefined };
  const written = { ...call, version: undefined, source: { ...call.source, value } };
  return mergeCalls([written], [], context.findDefaultHost(call.file.path))[0]?.reference;
}

/** The start of a source names its repository if the subfolder or the query has begun. */
function findPartialSource(context: SourceContext, { value, call: { file } }: UnitSource): Source {
  const start = toKnownStart(value);
  const hasRepository = /\?|(?<!:\/?)\/\//.test(start) && !start.includes(ROOT_MARK);
  const address = hasRepository ? parseSource(file.path, start) : undefined;
  return toPolicySource(address?.kind === 'local' ? undefined : address, context.findDefaultHost(file.path));
}

function toUnevaluated(context: SourceContext, source: UnitSource): Reference<never> {
  const { call, address, unit } = source;
  const base = {
    ...callSite(call),
    written: rawText(call.file, call.source.value),
    source: findPartialSource(context, source),
    ignoreCommentOffsets: [call.block.start],
  };
  const reason = address
    ? 'the workspace has no Terraform files in this folder; use a folder of this repository, a registry or git'
    : unit.start.folder === undefined
      ? 'pinner found no unit that uses this source, and cannot evaluate it from this file alone; write it out, or remove it'
      : 'the source is computed from more than locals and paths; write it out, with its version or ref';
  return skip(base, 'unpinnable', reason);
}

/** A reference that `pin` must not rewrite. One that is exact as it stands needs no rewriting. */
function decline(reference: Reference<ModuleData>, reason: string): Reference<ModuleData> {
  if (reference.state !== 'pinnable') return reference;
  return isPinned(reference)
    ? skip(reference, 'allowed', `it is exact, and pinner does not update it: ${reason}`)
    : skip(reference, 'unpinnable', reason);
}

/** The repository or the registry's module, without the subfolder. */
function toPackage({ address }: UnitSource): string | undefined {
  if (address?.kind === 'registry') return `${address.host}/${address.name}`.toLowerCase();
  if (address?.kind === 'git') return toGitSourceName(address.url).toLowerCase();
  return address?.kind === 'oci' ? address.repository : undefined;
}

const withoutSubfolder = (text: string): string => text.replace(/^([^?]*?)(?<!:\/?)\/\/[^?]*/, '$1');

/** Units that share a git ref may each take another folder of the repository. */
function withAllFolders(source: Source, group: readonly Pinnable[]): Source {
  const folders = group.flatMap(({ source: { address } }) => (address?.kind === 'git' ? joinPath(address.folder) : []));
  return source.module?.kind === 'git' ? { ...source, module: { kind: 'git', folders: unique(folders) } } : source;
}

const isInSource = ({ file, start }: Origin, call: SourcedCall): boolean =>
  file.path === call.file.path && start >= call.source.value.start && start <= call.source.value.end;

export class ComputedSources {
  private readonly slots = new Map<UnitSource, RefSlot | string>();
  /** By `Readers.toKey`, the remote sources that contain a string. */
  private readonly containing;

  constructor(
    private readonly context: SourceContext,
    private readonly sources: readonly UnitSource[],
  ) {
    const remote = sources.filter((source) => toPackage(source) !== undefined);
    for (const source of remote)
      this.slots.set(source, findRefSlot(toPieces(source.value).filter(isText), source.address?.kind ?? 'other'));
    const pieces = remote.flatMap((source) =>
      toPieces(source.value).flatMap((piece) =>
        isText(piece) && piece.origin ? { source, origin: piece.origin } : [],
      ),
    );
    this.containing = groupBy(pieces, ({ origin }) => context.readers.toKey(origin));
  }

  listReferences(): UnitReference[] {
    const { view } = this.context;
    const [references, pinnable]: [UnitReference[], Pinnable[]] = [[], []];
    for (const source of this.sources) {
      const { text, address, folder, call, unit } = source;
      const slot = this.slots.get(source) ?? '';
      const add = (reference: Reference<ModuleData> | undefined): void => {
        if (reference) references.push({ reference, units: [unit] });
      };
      if (text === undefined || address?.kind === 'local') {
        if (folder === undefined || view.list(folder, SOURCE_FILES).length === 0)
          add(toUnevaluated(this.context, source));
      } else if (typeof slot !== 'string' && this.isScanned(slot.origin)) {
        pinnable.push({ source, text, slot });
      } else {
        const reference = toWrittenOut(this.context, call, text);
        const reason =
          typeof slot === 'string'
            ? slot
            : `its ref is in ${slot.origin.file.path}, which pinner does not scan; move it`;
        add(reference && decline(reference, reason));
      }
    }
    const groups = groupBy(pinnable, ({ source, slot: { origin } }) =>
      [origin.file.path, origin.start, toPackage(source)].join('\0'),
    );
    return [...references, ...[...groups.values()].flatMap((group) => this.toSharedReference(group) ?? [])];
  }

  private isScanned({ file: { path } }: Origin): boolean {
    const { view } = this.context;
    return (path.endsWith('.hcl') || isTerragruntUnit(path)) && view.isDiscovered(path) && !!view.facts(path);
  }

  /** Something that would change with the slot, and is not the ref of a source of the same package. */
  private findOtherReader({ source, slot }: Pinnable): { user: string; unit: Unit } | undefined {
    const { readers, withReadSource } = this.context;
    const sharing = (this.containing.get(readers.toKey(slot.origin)) ?? []).filter(
      ({ origin }) => origin.start <= slot.origin.start && slot.origin.end <= origin.end,
    );
    const counts = groupBy(sharing, (each) => each.source);
    const other = sharing.find((each) => {
      const theirs = this.slots.get(each.source);
      const isSameSlot =
        typeof theirs === 'object' &&
        readers.toKey(theirs.origin) === readers.toKey(slot.origin) &&
        theirs.origin.start === slot.origin.start &&
        theirs.prefix === slot.prefix;
      return !isSameSlot || toPackage(each.source) !== toPackage(source) || counts.get(each.source)?.length !== 1;
    })?.source;
    if (other)
      return { user: `another repository or another part of the source in ${other.unit.file.path}`, unit: other.unit };
    return [slot, ...slot.removals]
      .filter(({ origin }) => !isInSource(origin, source.call) || withReadSource.has(origin.file.path))
      .flatMap(({ origin }) => readers.find(origin) ?? [])[0];
  }

  private toSharedReference(group: readonly Pinnable[]): UnitReference | undefined {
    const [first] = group.toSorted((a, b) => compareText(a.text, b.text));
    if (!first) return undefined;
    const { origin } = first.slot;
    const { file, template } = origin;
    const callers = uniqueBy(
      group.map((each) => each.source),
      ({ call: each }) => `${each.file.path}\0${each.block.start}`,
    );
    const { call } = first.source;
    // A string of a shared file keeps its name and its address in the lock while units come and go.
    const isOfCall = isInSource(origin, call) || (isTerragruntUnit(file.path) && call.file.path === file.path);
    const text =
      isOfCall && group.every((each) => each.text === first.text) ? first.text : withoutSubfolder(first.text);
    const source = { ...template.owner, value: { ...call.source.value, start: template.start, end: template.end } };
    const name = isOfCall ? call.name : template.owner.name;
    const written = toWrittenOut(this.context, { ...call, file, name, source }, text);
    if (!written) return undefined;

    const isOnlyCall = callers.length === 1 && call.file.path === file.path;
    const reference = {
      ...written,
      source: written.source && withAllFolders(written.source, group),
      aliases: unique(callers.map((each) => each.call.name)).filter((each) => each !== name),
      ignoreCommentOffsets: isOnlyCall ? [call.block.start, call.source.start] : [],
    };
    const units = group.map((each) => each.source.unit);
    const removals = uniqueBy(
      group.flatMap(({ slot }) => slot.removals),
      (each) => String(each.origin.start),
    );
    const slot = { ...first.slot, removals };
    const other = this.findOtherReader({ ...first, slot });
    if (other) {
      const reason = `\`${template.owner.name}\` is also used by ${other.user}; give this source a ref of its own`;
      return { reference: { ...decline(reference, reason), witnesses: [other.unit.entry] }, units };
    }
    if (reference.state !== 'pinnable') return { reference, units };
    const installs = group.flatMap(({ source: { unit }, text: each }) =>
      unit.start.folder === undefined ? [] : { folder: unit.start.folder, source: each },
    );
    const pinnedOnlyWith = (isOnlyCall ? [] : callers).map(({ call: each, unit }) => ({
      witnesses: [unit.entry],
      reference: { ...reference, ...callSite(each), aliases: [], ignoreCommentOffsets: [each.block.start] },
      reason: `an exempt source in ${each.file.path} takes this ref; exempt the ref, or give that source its own`,
    }));
    return { reference: { ...reference, pinnedOnlyWith, data: { ...reference.data, slot, installs } }, units };
  }
}
