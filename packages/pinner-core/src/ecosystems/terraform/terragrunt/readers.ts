// Finds what else reads the string that holds a ref: inputs, tags, hooks, or another repository's source.
import { unlessBroken } from '../../../model/error';
import type { Files } from '../../../model/files';
import type { SourceFile } from '../../../model/text';
import { findAttribute, type HclAttribute } from '../../../syntax/hcl/tree';
import { groupBy, once, remember } from '../../../util/collections';
import { folderOf } from '../../../util/paths';
import { isTerragruntUnit } from '../files';
import { findTerragruntCalls } from './extract';
import { Unit } from './unit';
import { OtherUses } from './uses';
import { getMember, type Origin } from './values';

export interface OtherReader {
  /** Such as "`inputs` in live/root.hcl". */
  readonly user: string;
  readonly unit: Unit;
}

export class Readers {
  private readonly uses = once(() => {
    const generating = new Set(this.units.map(({ parent }) => parent?.call.block));
    return this.units.map((unit) => {
      const calls = unit.listLayers().flatMap(({ file, body }) => findTerragruntCalls(file, body));
      // The `values` of a local unit are followed into that unit.
      const followed = calls.flatMap(({ source, block }): HclAttribute[] => [
        source,
        ...[(generating.has(block) && findAttribute(block.attributes, 'values')) || []].flat(),
      ]);
      unit.useEverythingBut(new Set(followed));
      for (const { value, address, config, call } of unit.listSources())
        if (!address || address.kind === 'local' || address.kind === 'other')
          unit.evaluation.use(value, config.describe(call.source));
      const uses = new OtherUses();
      for (const { value, user } of unit.evaluation.used) uses.add(value, user);
      return { unit, uses };
    });
  });

  private readonly byOrigin = once(() =>
    groupBy(
      this.uses().flatMap(({ unit, uses }) => uses.origins.map((each) => ({ ...each, unit }))),
      ({ origin }) => this.toKey(origin),
    ),
  );

  /** A shared file that is evaluated alone knows no path, but then no unit runs it either. */
  private readonly withUnknownPaths = once(() =>
    this.uses().filter(({ unit, uses }) => uses.parts.length > 0 && unit.start.folder !== undefined),
  );

  private readonly possibleReaders = new Map<string, (OtherReader & { readonly origin: Origin })[]>();

  constructor(
    private readonly files: Files,
    private readonly units: readonly Unit[],
  ) {}

  /** Equal for the pieces of one string, also through symbolic links. */
  toKey({ file, template }: Origin): string {
    return `${this.files.realPath(file.path)}\0${template.start}`;
  }

  /** The first reader of a string that is not a remote source. */
  find(origin: Origin): OtherReader | undefined {
    const key = this.toKey(origin);
    return (
      this.byOrigin().get(key)?.[0] ??
      this.listPossibleReaders(origin.file).find((each) => this.toKey(each.origin) === key)
    );
  }

  /** A configuration whose path pinner cannot evaluate may be any file whose path ends as that one does. */
  private listPossibleReaders(file: SourceFile): (OtherReader & { readonly origin: Origin })[] {
    const mayBeRead = (ending: string): boolean =>
      `/${file.path}`.endsWith(ending) && (ending !== '' || !isTerragruntUnit(file.path));
    const open = once(() => unlessBroken(() => new Unit(this.files, file, { folder: folderOf(file.path) })));
    return remember(this.possibleReaders, file.path, () =>
      this.withUnknownPaths().flatMap(({ unit, uses: { parts } }) => {
        const uses = new OtherUses();
        for (const { part, user } of parts) {
          const value = mayBeRead(part.ending) ? open()?.config.toValue() : undefined;
          if (value) uses.add(part.keys.reduce(getMember, value), user);
        }
        return uses.origins.map((each) => ({ ...each, unit }));
      }),
    );
  }
}
