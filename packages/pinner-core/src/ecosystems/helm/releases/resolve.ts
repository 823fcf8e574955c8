// Turns a declaration into releases, by finding the chart and the values files that it names.
import { unlessBroken } from '../../../model/error';
import type { Files } from '../../../model/files';
import { folderOf, joinPath } from '../../../util/paths';
import { findEnclosingChart, readChartFiles } from '../chart';
import { CHART, VALUES } from '../files';
import type { Values } from '../values/document';
import { isOtherToolsFile, readValuesFile } from '../values/files';
import { toUnknownValues } from '../values/read-only';
import { type Declaration, isNamedFile, type NamedFile } from './declaration';
import { expandFolders, findMatches, hasWildcards, isAllVariables, substitute, type Variables } from './paths';
import type { Release } from './release';

interface Candidate {
  readonly chart?: string;
  readonly isCertain: boolean;
  readonly overrides: readonly Values[];
  readonly variables: Variables;
}

/** The most releases that the variables of one declaration are expanded to. Any further file counts as unknown. */
const MAX_RELEASES = 5000;

function findCharts(files: Files, { folder, isCertain = true }: Declaration, variables: Variables): Candidate[] {
  const elsewhere = { isCertain, overrides: [], variables };
  if (folder === undefined) return [elsewhere];
  const known = substitute(folder, variables);
  const isGuess = hasWildcards(known) && isAllVariables(known);
  const charts = findMatches(files, `${folder}/${CHART}`, variables).map((match) => ({
    chart: folderOf(match.path),
    isCertain: isCertain && !isGuess,
    overrides: [],
    variables: match.variables,
  }));
  return charts.length === 0 || isGuess ? [elsewhere, ...charts] : charts;
}

function addFile(files: Files, before: Candidate, named: NamedFile, unknown: Values): Candidate[] {
  const add = (values: readonly Values[], variables = before.variables): Candidate => ({
    ...before,
    overrides: [...before.overrides, ...values],
    variables,
  });
  const known = substitute(named.path, before.variables);
  // A path that is all variables says nothing about the file.
  if (hasWildcards(known) && isAllVariables(known)) return [add([unknown])];
  const matches = findMatches(files, named.path, before.variables).filter(
    ({ path }) => !hasWildcards(known) || !isOtherToolsFile(files, path),
  );
  if (matches.length === 0) return [add(named.mayBeElsewhere ? [unknown] : [])];
  // A glob names all its files at once, and a variable names one at a time.
  if (known.includes('*')) return [add(matches.flatMap(({ path }) => readValuesFile(files, path)))];
  return matches.map(({ path, variables }) => add(readValuesFile(files, path), variables));
}

/** A release of a published chart is taken to use the chart of that name that holds one of its values files. */
function findPublishedChart(files: Files, { chartName }: Declaration, paths: readonly string[]): string | undefined {
  return paths
    .flatMap((path) => findEnclosingChart(files, path) ?? [])
    .find(
      (folder) => chartName && unlessBroken(() => readChartFiles(files, folder))?.[0]?.root?.text('name') === chartName,
    );
}

export function resolveDeclaration(files: Files, declaration: Declaration): Release[] {
  const { site, sources, inspected, variables = [new Map()], witnesses = [] } = declaration;
  if (sources.length === 0) return [];
  const unknown = toUnknownValues({ path: site.path, text: '' });
  let candidates = variables
    .flatMap((each) => expandFolders(files, each))
    .flatMap((each) => findCharts(files, declaration, each));
  for (const source of sources) {
    const known = candidates.length > MAX_RELEASES && isNamedFile(source) ? unknown : source;
    candidates = candidates.flatMap((before) =>
      isNamedFile(known)
        ? addFile(files, before, known, unknown)
        : { ...before, overrides: [...before.overrides, known] },
    );
  }
  return candidates.map(({ isCertain, overrides, ...candidate }) => {
    const paths = overrides.map(({ file }) => file.path).filter((path) => path !== site.path);
    const chart = candidate.chart ?? findPublishedChart(files, declaration, paths);
    // The chart's own values.yaml changes nothing as the first override.
    const first = overrides.findIndex(({ file }) => chart === undefined || file.path !== joinPath(chart, VALUES));
    return {
      kind: isCertain ? 'declared' : 'possible',
      chart,
      // Leave out unknown values when the chart is only a guess: they would block pins in every candidate chart.
      overrides: (first < 0 ? [] : overrides.slice(first)).filter(
        ({ access }) => access !== 'unknown' || isCertain || declaration.isCertain === false,
      ),
      site,
      inspected,
      witnesses: [site.path, ...witnesses],
    };
  });
}
