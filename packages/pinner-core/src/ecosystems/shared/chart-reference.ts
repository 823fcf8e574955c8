// Builds the reference for a chart version, for any kind of file.
import type { Reference, ReferenceBase } from '../../model/reference';
import { type Chart, hasVariables, isOci, toChartCoordinates, toChartSource } from '../../targets/chart';
import { isDigest } from '../../targets/image-name';
import { CHART_DIALECT, type HelmDialect, TAG_DIALECT } from '../../versioning/helm';

/** Where a file gives a chart's version, and what it says there. */
export type VersionSite = Pick<ReferenceBase, 'path' | 'span' | 'ignoreCommentOffsets' | 'written'>;

export interface ChartRequest extends Chart, Pick<ReferenceBase, 'witnesses'> {
  readonly site: VersionSite;
  /** Set if a comment says that another tool manages the version. See `findOwnerReason`. */
  readonly ownerReason?: string;
  /** Overrides the default dialect, for a tool that reads `1.6` as a range even in an OCI registry. */
  readonly dialect?: HelmDialect;
}

/** The arguments of `chartTarget`. Each kind of file adds where the version is written. */
export interface ChartData extends Chart {
  readonly dialect: HelmDialect;
}

export function toChartReference<Data>(request: ChartRequest, data: Data): Reference<Data & ChartData> {
  const { chart, repository, site, ownerReason, witnesses } = request;
  const coordinates = toChartCoordinates(request);
  const base = { ...site, name: chart, source: toChartSource(request), coordinates, witnesses };
  const dialect = request.dialect ?? (isOci(repository) ? TAG_DIALECT : CHART_DIALECT);
  const exact = dialect.exact(site.written);
  const unpinnable = (reason: string): Reference<never> => ({ ...base, state: 'unpinnable', reason });
  // For a repository that pinner cannot query. An exact version needs no lookup, so it is still allowed.
  const withoutLookup = (why: string): Reference<never> =>
    exact === undefined
      ? unpinnable(`${why}; write an exact version`)
      : { ...base, state: 'allowed', reason: `the version is exact, and ${why}` };

  if (ownerReason !== undefined) return { ...base, state: 'allowed', reason: ownerReason };
  if (isDigest(site.written.replace(/^.*@/, ''))) return { ...base, state: 'allowed', reason: 'it names a digest' };
  if (hasVariables(site.written)) {
    return unpinnable('the version is built from variables; write it out, or pin it where the variable is set');
  }
  if (!coordinates) return withoutLookup("the chart's address is built from variables");
  const scheme = /^([a-z][\w+.-]*):\/\//i.exec(repository)?.[1]?.toLowerCase();
  if (scheme !== undefined && !['http', 'https', 'oci'].includes(scheme)) {
    return withoutLookup(`only a Helm plugin can read a repository at ${scheme}://`);
  }
  if (!dialect.isConstraint(site.written)) {
    if (isOci(repository)) return unpinnable(`the tag ${site.written} is no version; ask for a version or a range`);
    const hint = 'write a version, or a range such as ^1.2.0';
    return { ...base, state: 'broken', problem: { code: 'parse', message: 'this is not a version constraint', hint } };
  }
  const pin = exact === undefined ? undefined : { value: exact };
  return { ...base, state: 'pinnable', coordinates, pin, data: { ...data, chart, repository, dialect } };
}
