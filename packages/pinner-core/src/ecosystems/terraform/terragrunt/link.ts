// Joins Terragrunt's files into references, edges and stacks.
import type { Linked, Notice, View } from '../../../model/ecosystem';
import { isPinned, type Reference, siteKey, skip } from '../../../model/reference';
import { findAttribute } from '../../../syntax/hcl/tree';
import { groupBy, unique } from '../../../util/collections';
import { folderOf } from '../../../util/paths';
import { parseSource } from '../address';
import { rawText } from '../constraint';
import type { ModuleData, Repair } from '../data';
import { type Facts, headerSpan } from '../extract';
import { isTerragruntFile } from '../files';
import type { ModuleGraph } from '../graph';
import type { ModuleCall } from '../module-call';
import type { MergedCall } from '../modules';
import { listDefects, listEdges, listLocalCalls } from './local-sources';
import { UnitProviders } from './providers';
import { Readers } from './readers';
import { SharedFiles } from './shared-files';
import { unitSite } from './sites';
import { ComputedSources, type UnitReference } from './sources';
import { listVersionValues } from './stack-values';
import { isComputed, type Unit } from './unit';

export interface LinkedUnits extends Linked<ModuleData, Repair> {
  /** The local sources of the units of `View.own`, as if each were written out in the unit's own file. */
  readonly localCalls: readonly MergedCall[];
  /** Whether this result covers a call. The other calls are remote and written out, and are linked as modules are. */
  covers(call: ModuleCall): boolean;
}

const isLocal = ({ file, source }: ModuleCall): boolean =>
  parseSource(file.path, source?.value.literal() ?? '').kind === 'local';

const ofUnit = (unit: Unit, references: readonly Reference<never>[]): UnitReference[] =>
  references.map((reference) => ({ reference, units: [unit] }));

/** Several units may give one place a reference each. If any of those is unpinnable, it stands for all. */
function mergeEqual(references: readonly UnitReference[]): UnitReference[] {
  const groups = groupBy(references, ({ reference }) => `${siteKey(reference)}\0${reference.source?.names[0]}`);
  return [...groups.values()].flatMap(
    (group) => group.find(({ reference }) => reference.state === 'unpinnable') ?? group.slice(0, 1),
  );
}

/** A unit that has neither a source nor Terraform files must get its source from an included file. */
function listUnreadIncludes(graph: ModuleGraph, { source, config, file }: Unit): Reference<never>[] {
  const unread = config.listIncludes().find((each) => each.isMerged && each.config.kind === 'unknown');
  if (source || !unread || graph.folder(folderOf(file.path)).files.length > 0) return [];
  const path = findAttribute(unread.block.attributes, 'path');
  const site = { name: unread.block.labels[0] ?? 'include', path: file.path, span: headerSpan(unread.block) };
  const base = {
    ...site,
    written: path ? rawText(file, path.value) : '',
    source: { kind: 'modules', names: [] },
  } as const;
  return [
    skip(base, 'unpinnable', "pinner cannot find the included file, which has the unit's source; write its path out"),
  ];
}

function listStackValues(units: readonly Unit[]): UnitReference[] {
  const followed = new Set(units.map(({ parent }) => parent));
  return units
    .flatMap((unit) => unit.listSources())
    .filter((source) => source.call.block.type !== 'terraform' && !followed.has(source))
    .flatMap((source) => ofUnit(source.unit, listVersionValues(source)));
}

/** Terragrunt includes files of any name. A reference in one that pinner does not scan stands in each unit instead. */
function moveIfUnscanned(view: View<Facts>, { reference, units }: UnitReference): UnitReference[] {
  if (view.facts(reference.path) || !view.isDiscovered(reference.path)) return [{ reference, units }];
  return units.map((unit) => {
    const moved = { ...reference, ...unitSite(unit), name: reference.name, ignoreCommentOffsets: [] };
    return { reference: moved, units: [unit] };
  });
}

/** A unit fails for a reference in another project's file, since that project may not know of the unit yet. */
function toNotice(unit: Unit, about: Reference): Notice[] {
  if (isPinned(about) || about.state === 'allowed') return [];
  const isFloating = about.state === 'pinnable';
  const cause =
    about.state === 'unpinnable' ? `pinner cannot pin: ${about.reason}` : 'floats; run `pinner pin` for that file';
  const message = `this unit takes ${about.name} from ${about.path}, which ${cause}`;
  return [
    { ...unitSite(unit), code: 'inherited-reference', severity: isFloating ? 'finding' : 'strict', message, about },
  ];
}

/** Throws for a file that a unit loads and that does not parse, unless the user ignores that file. */
function assertReadable(view: View<Facts>, unit: Unit): void {
  const error = unit.findError();
  if (error?.problems.some(({ path }) => path !== undefined && view.isDiscovered(path))) throw error;
}

export function linkUnits(view: View<Facts>, graph: ModuleGraph): LinkedUnits {
  if (![...view.own.keys()].some(isTerragruntFile)) return { references: [], localCalls: [], covers: () => false };
  const isOwn = ({ entry }: Unit): boolean => view.own.has(entry);
  const units = graph.listUnits();
  const own = units.filter(isOwn);
  for (const unit of own) assertReadable(view, unit);

  const shared = new SharedFiles(view, units);
  const { withSource, withGenerate } = shared.listUnclaimed();
  const sourced = [...units, ...withSource];
  const needsEvaluation = (call: ModuleCall): boolean =>
    isComputed(call) ||
    (!isLocal(call) && (shared.withReadSource.has(call.file.path) || !view.facts(call.file.path)?.calls.length));
  const sources = sourced.flatMap((unit) => unit.listSources()).filter(({ call }) => needsEvaluation(call));
  const findDefaultHost = (path: string): string => graph.findDefaultHost(folderOf(path));
  const context = { view, readers: new Readers(view, sourced), withReadSource: shared.withReadSource, findDefaultHost };
  const providers = [...units, ...withGenerate]
    .filter((unit) => isOwn(unit) || unit.listLayers().some(({ file }) => view.own.has(file.path)))
    .map((unit) => ({ unit, providers: new UnitProviders(view, graph, unit) }));
  const all = [
    ...new ComputedSources(context, sources).listReferences(),
    ...listStackValues(sourced),
    ...providers.flatMap((each) => ofUnit(each.unit, each.providers.listReferences())),
    ...own.flatMap((unit) => ofUnit(unit, listUnreadIncludes(graph, unit))),
  ].flatMap((each) => moveIfUnscanned(view, each));

  const inherited = all.flatMap(({ reference, units: users }) =>
    unique(users).flatMap((unit) => (isOwn(unit) && unit.entry !== reference.path ? { unit, reference } : [])),
  );
  const localCalls = own.flatMap(listLocalCalls);
  return {
    references: mergeEqual(all.filter(({ reference }) => view.own.has(reference.path))).map(
      ({ reference, units: users }) => ({
        ...reference,
        witnesses: unique([...(reference.witnesses ?? []), ...users.map(({ entry }) => entry)]),
      }),
    ),
    inherited: inherited.map(({ unit, reference }) => ({ ...unitSite(unit), reference })),
    notices: [
      ...inherited.flatMap(({ unit, reference }) => toNotice(unit, reference)),
      ...providers.flatMap((each) => (isOwn(each.unit) ? each.providers.listLockNotices() : [])),
    ],
    sources: [...localCalls, ...withSource.filter(isOwn).flatMap(listLocalCalls)].map(({ site, source }) => ({
      ...site,
      source,
    })),
    defects: own.flatMap((unit) => listDefects(view, graph, unit)),
    witnesses: shared.listWitnesses(),
    calls: own.flatMap(listEdges),
    stacks: unique(own.map(({ entry }) => folderOf(entry))),
    localCalls,
    covers: (call) => isTerragruntFile(call.file.path) && (needsEvaluation(call) || isLocal(call)),
  };
}
