// A Helm chart, in an HTTP repository or an OCI registry. Any ecosystem that installs charts can use this target.
import type { Coordinates } from '../model/coordinates';
import type { Lookups } from '../model/ports';
import type { Source } from '../model/reference';
import type { Target } from '../model/target';
import { unique } from '../util/collections';
import { redact } from '../util/redact';
import type { Dialect } from '../versioning/dialect';
import { CHART_DIALECT, toFullVersion } from '../versioning/helm';
import { toOciCoordinates } from './image';
import { listRepositoryNames, parseImage } from './image-name';
import { versionTarget } from './version-list';

export interface Chart {
  readonly chart: string;
  /** As written: a URL, `oci://…`, or an alias. */
  readonly repository: string;
}

export const UNKNOWN_SOURCE: Source = { kind: 'charts', names: [] };

/** `<REPO>` is a placeholder, and `<2.0` is a range. */
export const hasVariables = (text: string): boolean => /\$[{(\w]|\{[{%]|<(?!v?\d)[%\w]/.test(text);

export const isOci = (repository: string): boolean => repository.startsWith('oci://');

/** An OCI tag cannot hold a `+`, so Helm writes `_` in its place. */
export const versionToTag = (version: string): string => version.replaceAll('+', '_');

export const tagToVersion = (tag: string): string => tag.replaceAll('_', '+');

/** `host/path/chart`, without scheme, user or query. */
function chartAddress({ repository, chart }: Chart): string {
  const segments = repository.replace(/^\w+:\/\/([^/?#]*@)?|[?#].*/g, '').split('/');
  return [...segments.filter(Boolean), chart].join('/');
}

export function toChartSource(chart: Chart): Source {
  if (hasVariables(chart.repository + chart.chart)) return UNKNOWN_SOURCE;
  const address = chartAddress(chart);
  if (!isOci(chart.repository)) return { kind: 'charts', names: [address] };
  const oci = parseImage(address)?.repository ?? address;
  return { kind: 'charts', names: unique([...listRepositoryNames(oci), address]), oci };
}

/** Undefined if the chart's address is built from variables. */
export function toChartCoordinates(chart: Chart): Coordinates | undefined {
  const { names, oci } = toChartSource(chart);
  if (names[0] === undefined) return undefined;
  if (oci !== undefined) return toOciCoordinates(oci);
  return { type: 'helm', name: chart.chart, qualifiers: { repository_url: redact(chart.repository) } };
}

/** An index may spell `1.2.0` as `v1.2`. */
export async function findListedVersion(
  { chart, repository }: Chart,
  version: string,
  lookups: Lookups,
): Promise<string> {
  const releases = await (await lookups.helm()).releases(repository, chart);
  const isSame = (listed: string): boolean =>
    CHART_DIALECT.satisfies(toFullVersion(listed), CHART_DIALECT.toExactConstraint(version));
  return (
    (releases.find((each) => each.version === version) ?? releases.find((each) => isSame(each.version)))?.version ??
    version
  );
}

export function chartTarget({ chart, repository }: Chart, dialect: Dialect): Target {
  const address = { chart, repository };
  const target = versionTarget({
    address: { repository: redact(repository), chart },
    dialect,
    subject: chartAddress(address),
    async releases({ lookups }) {
      const { oci } = toChartSource(address);
      if (oci !== undefined)
        return (await (await lookups.oci()).tags(oci)).map((tag) => ({ version: tagToVersion(tag) }));
      const releases = await (await lookups.helm()).releases(repository, chart);
      return releases.map((release) => ({ ...release, version: toFullVersion(release.version) }));
    },
    async findDate({ value }, { lookups }) {
      const { oci } = toChartSource(address);
      if (oci === undefined)
        return (await lookups.helm()).findDate(repository, chart, await findListedVersion(address, value, lookups));
      const [client, tag] = [await lookups.oci(), versionToTag(value)];
      return client.findDate(oci, await client.digest(oci, tag), tag);
    },
  });
  return {
    ...target,
    review: async (move, { lookups }) => (await import('./chart-contents')).reviewChart(address, move, lookups),
    inspect: async ({ value }, { lookups }) => (await import('./chart-contents')).inspectChart(address, value, lookups),
  };
}
