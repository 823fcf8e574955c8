// Finds the releases that use a tree of values.
import type { View } from '../../../model/ecosystem';
import { groupBy, once, remember, unique } from '../../../util/collections';
import { folderOf, joinPath, nameOf } from '../../../util/paths';
import { listLocalDependencies } from '../dependencies';
import type { Facts } from '../extract';
import { CHART, isValuesFile, VALUES } from '../files';
import { FluxObjects } from '../flux-objects';
import { Charts } from '../values/charts';
import type { Values } from '../values/document';
import { findValuesFolder, listOverridingFiles, mayBeValuesFile, readValuesFile } from '../values/files';
import type { Declaration } from './declaration';
import { listDeclarations, listUnscannedDeclarations } from './declarations';
import { listImpliedOverrides } from './implied';
import type { Release, Use } from './release';
import { resolveDeclaration } from './resolve';
import { indexUses } from './uses';

/** The releases of some declarations, by their chart and by each file that holds some of their values. */
class ReleaseIndex {
  readonly all: readonly Release[];
  readonly byChart: ReadonlyMap<string | undefined, Release[]>;
  readonly byPath = new Map<string, Release[]>();

  constructor(view: View<Facts>, declarations: readonly Declaration[]) {
    this.all = declarations.flatMap((declaration) => resolveDeclaration(view, declaration));
    this.byChart = groupBy(this.all, ({ chart }) => chart);
    for (const release of this.all) {
      for (const path of unique(release.overrides.map(({ file }) => file.path)))
        remember(this.byPath, path, () => []).push(release);
    }
  }
}

export class Releases {
  readonly objects: FluxObjects;
  readonly charts: Charts;
  /** The releases that `pin` sees, even during the check of one project. */
  readonly inWholeWorkspace = once((): Releases => {
    const all = this.view.readWorkspace();
    return all === this.view.withReferrers() ? this : new Releases({ ...this.view, withReferrers: () => all });
  });
  readonly declarations = once(() => listDeclarations(this.view, this.objects));
  private readonly scanned = once(() => new ReleaseIndex(this.view, this.declarations()));
  private readonly unscanned = once(
    () => new ReleaseIndex(this.view, listUnscannedDeclarations(this.view, this.objects)),
  );
  private readonly dependents = once(() => {
    const charts = [...this.view.withReferrers().values()].flatMap(({ chart }) => chart ?? []);
    return groupBy(charts.flatMap(listLocalDependencies), ({ folder }) => folder);
  });
  private readonly filesByFolder = new Map<string, string[]>();
  private readonly impliedByFile = new Map<string, Release[]>();
  private readonly usesByRelease = new Map<Release, Map<Values, Use[]>>();
  private readonly usesByValues = new Map<Values, Use[]>();

  constructor(readonly view: View<Facts>) {
    this.objects = new FluxObjects(view);
    this.charts = new Charts(view);
  }

  /** Whether a scanned file patches a release, or takes values from a ConfigMap, that no file in view defines. */
  missesObjects(): boolean {
    return this.declarations().some(
      ({ site, missesObject, patches }) => (missesObject || patches?.name) && this.view.own.has(site.path),
    );
  }

  listDeclared(): readonly Release[] {
    return this.scanned().all.filter(({ kind }) => kind === 'declared');
  }

  /** The declared releases that take values from a file. */
  findNaming(path: string): Release[] {
    return (
      this.scanned()
        .byPath.get(path)
        ?.filter(({ kind }) => kind === 'declared') ?? []
    );
  }

  /** The trees of values in a file that some declared or implied release uses. */
  listUsedValues(path: string): Values[] {
    const releases = [...this.findNaming(path), ...this.findImplied(path)];
    const defaults = this.isDefaults(path) ? this.charts.readDefaults(folderOf(path)) : undefined;
    const overrides = releases.flatMap((release) => release.overrides).filter(({ file }) => file.path === path);
    return unique([...(defaults ? [defaults] : []), ...overrides]);
  }

  indexUses(release: Release): ReadonlyMap<Values, Use[]> {
    return remember(this.usesByRelease, release, () => indexUses(this.charts, release));
  }

  /** The uses of some values, with those first that best show which image their author meant. */
  findUses(values: Values): Use[] {
    return remember(this.usesByValues, values, () => {
      const { path } = values.file;
      const implied = (each: string): Release[] => this.findImplied(each);
      const releases = this.isDefaults(path)
        ? this.listChartAndParents(folderOf(path)).flatMap((chart) => [
            ...this.listValuesFiles(chart).flatMap(implied),
            ...(this.scanned().byChart.get(chart) ?? []),
          ])
        : [
            ...(this.scanned().byPath.get(path) ?? []),
            ...implied(path),
            ...(nameOf(path) === VALUES
              ? this.listValuesFiles(findValuesFolder(this.view, path)).flatMap(implied)
              : []),
          ];
      return unique(releases).flatMap((release) => this.indexUses(release).get(values) ?? []);
    });
  }

  /** The uses in files that no scan reads. Finding them reads much, so ask only before a new pin. */
  findUnscannedUses(values: Values): Use[] {
    const { path } = values.file;
    const { byChart, byPath } = this.unscanned();
    const releases = this.isDefaults(path)
      ? this.listChartAndParents(folderOf(path)).flatMap((chart) => byChart.get(chart) ?? [])
      : (byPath.get(path) ?? []);
    return releases.flatMap((release) => this.indexUses(release).get(values) ?? []);
  }

  /** A chart's defaults, and the values of each file in its folder. */
  listValuesOf(chart: string): Values[] {
    return this.listValuesFiles(chart).flatMap((path) => readValuesFile(this.view, path));
  }

  /** For a chart's defaults: the files that make it a subchart of others. */
  listParentFiles({ file: { path } }: Values): string[] {
    const family = this.isDefaults(path) ? this.listChartAndParents(folderOf(path)) : [];
    return family.flatMap((chart) => this.dependents().get(chart) ?? []).map((dependency) => dependency.path);
  }

  private isChart(folder: string): boolean {
    return this.view.read(joinPath(folder, CHART)) !== undefined;
  }

  private isDefaults(path: string): boolean {
    return nameOf(path) === VALUES && this.isChart(folderOf(path));
  }

  /** A chart, and the charts that have it as a subchart at any depth. */
  private listChartAndParents(chart: string): string[] {
    const family = new Set([chart]);
    for (const each of family) {
      const enclosing = folderOf(folderOf(each));
      if (nameOf(folderOf(each)) === 'charts' && this.isChart(enclosing)) family.add(enclosing);
      for (const { path } of this.dependents().get(each) ?? []) family.add(folderOf(path));
    }
    return [...family];
  }

  private listValuesFiles(folder: string): string[] {
    return remember(this.filesByFolder, folder, () => [
      joinPath(folder, VALUES),
      ...listOverridingFiles(this.view, folder, this.isChart(folder)),
    ]);
  }

  private findImplied(path: string): Release[] {
    return remember(this.impliedByFile, path, () => {
      const folder = findValuesFolder(this.view, path);
      const [isChart, defaults] = [this.isChart(folder), joinPath(folder, VALUES)];
      const hasBase = isChart || isValuesFile(path) || this.view.read(defaults) !== undefined;
      if (!hasBase || !mayBeValuesFile(this.view, folder, path)) return [];
      // A file that is declared for other charts only is not this folder's.
      const naming = this.isDefaults(path) ? [] : this.findNaming(path);
      if (naming.length > 0 && !(isChart && naming.some(({ chart }) => chart === folder))) return [];
      const [ofDefaults] = isChart ? [] : this.findNaming(defaults);
      return listImpliedOverrides(this.view, folder, isChart, path).map((overrides) => ({
        kind: 'implied',
        chart: isChart ? folder : ofDefaults?.chart,
        overrides,
        witnesses: ofDefaults?.witnesses ?? [],
      }));
    });
  }
}
