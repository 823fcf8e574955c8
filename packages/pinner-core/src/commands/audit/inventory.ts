// What `audit` says of the references as a whole.
import { compareText, groupBy, unique } from '../../util/collections';
import type { SourceKind } from '../../model/config';
import type { LocatedReference } from '../../model/located';
import type { Divergence, Inventory, ReportedReference, Tally } from '../../model/report';
import { spotOf, spotOfFound } from '../../engine/findings';
import type { Scan } from '../../engine/scan/scanner';

function tally(scan: Scan, rows: readonly ReportedReference[]): Inventory['totals'] {
  const statuses = new Map(rows.map((row) => [spotOf(row), row.status]));
  const byKind = groupBy(scan.references, ({ reference }) => reference.source?.kind);
  const of = (kind: SourceKind): Tally => {
    const all = (byKind.get(kind) ?? []).map((found) => statuses.get(spotOfFound(found)));
    const [attested = 0, pinned = 0] = ['attested', 'pinned'].map((one) => all.filter((each) => each === one).length);
    return { attested, pinned, neither: all.length - attested - pinned };
  };
  return {
    modules: of('modules'),
    providers: of('providers'),
    charts: of('charts'),
    images: of('images'),
    actions: of('actions'),
  };
}

/** A dependency is known by its source, since a module's label and an image's spelling are the author's choice. */
function dependencyOf({ ecosystem, reference: { source, name } }: LocatedReference): Pick<Divergence, 'kind' | 'name'> {
  return { kind: source?.kind ?? ecosystem, name: source?.names[0] ?? name };
}

function divergences({ references }: Scan): Divergence[] {
  const held = references.flatMap((found) => {
    const { reference, project } = found;
    const pinned = reference.state === 'pinnable' ? reference.pin?.value : undefined;
    return pinned === undefined ? [] : [{ ...dependencyOf(found), pinned, project }];
  });
  return [...groupBy(held, ({ kind, name }) => `${kind} ${name.toLowerCase()}`)]
    .sort(([a], [b]) => compareText(a, b))
    .flatMap(([, uses]) => {
      // Of an image, only the digest says which bytes.
      const byPin = groupBy(uses, ({ pinned }) => pinned.slice(pinned.lastIndexOf('@') + 1));
      const pins = [...byPin.values()].map((same) => ({
        pinned: same[0]?.pinned ?? '',
        projects: unique(same.map(({ project }) => project)).sort(),
      }));
      const everywhere = unique(uses.map(({ project }) => project)).length;
      const [first] = uses;
      if (!first || pins.every(({ projects }) => projects.length === everywhere)) return [];
      return [{ kind: first.kind, name: first.name, pins }];
    });
}

/** `rows` are the scan's references with their final statuses. */
export function buildInventory(scan: Scan, rows: readonly ReportedReference[]): Inventory {
  return {
    totals: tally(scan, rows),
    unlocked: unique(scan.notices.flatMap(({ unlocked }) => unlocked ?? [])).sort(),
    divergent: divergences(scan),
  };
}
