import type { Exemption } from '../../model/config';
import type { LocalDependency } from '../../model/ecosystem';
import type { Problem } from '../../model/error';
import {
  type LocatedDefect,
  type LocatedNotice,
  type LocatedReference,
  type LocatedSource,
  problemContext,
} from '../../model/located';
import type { Warning } from '../../model/report';
import type { ChartValueFinder } from '../../model/review';
import type { Place } from '../../model/text';
import { compareText } from '../../util/collections';

/** A file of another project that decides a status in `project`. */
export interface Witness {
  readonly ecosystem: string;
  readonly project: string;
  readonly path: string;
}

/** What a scan found. */
export interface Scan {
  /** Sorted by path, line and column. */
  readonly references: LocatedReference[];
  readonly sources: LocatedSource[];
  readonly notices: LocatedNotice[];
  readonly defects: LocatedDefect[];
  readonly calls: LocalDependency[];
  readonly stacks: string[];
  readonly chartValueFinders: ChartValueFinder[];
  readonly witnesses: Witness[];
  readonly problems: Problem[];
  readonly warnings: Warning[];
  /** The `[[allow_floating]]` rules that name some reference. */
  readonly matchedExemptions: Set<Exemption>;
  /** Globs of every file that the result depends on. */
  readonly reads: Set<string>;
  /** True if the scan looked for files that refer to the scanned ones. A wider `ReferrerScope` may then change it. */
  usedReferrers: boolean;
}

/** A scan that reports nothing in some files. */
export function withoutFiles(scan: Scan, paths: ReadonlySet<string>): Scan {
  if (paths.size === 0) return scan;
  const isKept = ({ place }: { readonly place: Place }): boolean => !paths.has(place.path);
  return {
    ...scan,
    references: scan.references.filter(isKept),
    sources: scan.sources.filter(isKept),
    notices: scan.notices.filter(isKept),
    defects: scan.defects.filter(isKept),
    warnings: scan.warnings.filter(({ path = '' }) => !paths.has(path)),
  };
}

export const emptyScan = (): Scan => ({
  references: [],
  sources: [],
  notices: [],
  defects: [],
  calls: [],
  stacks: [],
  chartValueFinders: [],
  witnesses: [],
  problems: [],
  warnings: [],
  matchedExemptions: new Set(),
  reads: new Set(),
  usedReferrers: false,
});

export const byPlace = (a: Place, b: Place): number =>
  compareText(a.path, b.path) || a.line - b.line || a.column - b.column;

export function brokenReferences(references: readonly LocatedReference[]): Problem[] {
  return references.flatMap((located) =>
    located.reference.state === 'broken' ? [{ ...problemContext(located), ...located.reference.problem }] : [],
  );
}
