// Compares the archives that `helm dependency build` has put into charts/ with what the lock records.
import type { InstalledContext, InstalledPackage } from '../../model/ecosystem';
import { ignoreFailure, unlessBroken } from '../../model/error';
import type { InstalledFiles } from '../../model/ports/installed';
import { readChartArchive } from '../../syntax/chart-archive';
import { groupBy, uniqueBy } from '../../util/collections';
import { folderOf, joinPath } from '../../util/paths';
import { CHART_DIALECT, toFullVersion } from '../../versioning/helm';
import { parseChartFile } from './chart';
import type { Data } from './data';
import { CHART } from './files';

/** Given an archive and a folder of one chart, Helm may render either. */
function findUnpackedCopies(files: InstalledFiles, archives: readonly InstalledPackage[]): InstalledPackage[] {
  return uniqueBy(archives, ({ reference }) => `${reference.path} ${reference.name}`).flatMap(
    ({ reference, path: archive }) =>
      files
        .list(folderOf(archive))
        .filter((name) => !/^[._]/.test(name))
        .map((name) => joinPath(folderOf(archive), name))
        .filter((path) => {
          const file = { path: joinPath(path, CHART), text: files.readText(joinPath(path, CHART)) ?? '' };
          return unlessBroken(() => parseChartFile(file))?.root?.text('name') === reference.name;
        })
        .map((path) => ({
          reference,
          path,
          difference: 'is an unpacked copy, which Helm may render in place of the archive',
        })),
  );
}

export async function compareInstalledCharts({
  files,
  folders,
  pins,
}: InstalledContext<Data>): Promise<InstalledPackage[]> {
  const byChart = groupBy(pins, ({ reference }) => folderOf(reference.path));
  const packages: InstalledPackage[] = [];
  for (const folder of folders.filter((each) => byChart.has(each))) {
    // Helm loads no subchart whose name starts with a dot or an underscore.
    for (const name of files.list(joinPath(folder, 'charts')).filter((each) => /^[^._].*\.tgz$/.test(each))) {
      const path = joinPath(folder, 'charts', name);
      // The file is named after its address, so only its content tells which chart it is.
      const chart = await readChartArchive(files.readBytes(path) ?? new Uint8Array()).catch(ignoreFailure);
      const named = (byChart.get(folder) ?? []).filter(({ reference }) =>
        chart?.name === undefined ? name.startsWith(`${reference.name}-`) : chart.name === reference.name,
      );
      const same = named.filter(({ contents }) => contents.digest === chart?.digest);
      packages.push(...same.map(({ reference }) => ({ reference, path })));
      const atVersion = named.find(({ reference: { pin } }) =>
        CHART_DIALECT.satisfies(toFullVersion(chart?.version ?? ''), CHART_DIALECT.toExactConstraint(pin?.value ?? '')),
      );
      const pin = atVersion ?? named[0];
      if (!pin || same.length > 0) continue;
      const { reference, contents } = pin;
      const difference = !chart
        ? 'is no chart archive'
        : atVersion
          ? `has other content: its digest is ${chart.digest}, and the lock has ${contents.digest}`
          : `is version ${chart.version}, and the lock has ${reference.pin?.value}`;
      packages.push({ reference, path, difference });
    }
  }
  return [...packages, ...findUnpackedCopies(files, packages)];
}
