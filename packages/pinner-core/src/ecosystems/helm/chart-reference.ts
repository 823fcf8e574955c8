// A request for a version of a chart, wherever it is written.
import { folderOf, nameOf } from '../../util/paths';
import { redact } from '../../util/redact';
import type { Reference, Site, Source, Target } from '../../model/reference';
import type { Edit, SourceFile } from '../../model/text';
import type { YamlEntry, YamlNode } from '../../syntax/yaml';
import { setEntry } from '../../syntax/yaml/edit';
import { CHART_DIALECT, type HelmDialect, inFull, TAG_DIALECT } from '../../versioning/helm';
import { addressOf, chartSource, hasVariables, isOci } from '../../targets/chart';
import { versionTarget } from '../../targets/version-list';
import { isDigest } from '../../targets/image-name';
import { ownedByTool } from '../shared/owned-by-tool';

/** What a file says of a chart's version, and how to make it say another. */
export interface VersionSite extends Omit<Site, 'name'> {
  readonly ignoreCommentOffsets: readonly number[];
  readonly written: string;
  /** Why another tool owns the value, if one does. */
  readonly owner?: string;
  write(version: string): Edit[];
}

export interface ChartRequest {
  readonly chart: string;
  /** As written: a URL, `oci://…`, or an alias. */
  readonly repository: string;
  readonly site: VersionSite;
  /** The version in the chart's lock. */
  readonly locked?: string;
  readonly witnesses?: readonly string[];
  /** For a tool that reads `1.6` as a range even in an OCI registry. */
  readonly dialect?: HelmDialect;
}

export const isAlias = (repository: string): boolean => /^(@|alias:)/.test(repository);

/** The text under a key. `{{ x }}` parses as a map, and is given as a variable. */
export function textAt(map: YamlNode | undefined, key: string): string {
  const node = map?.get(key);
  return node?.scalar?.value.trim() ?? (node?.isMap ? '{{ … }}' : '');
}

/** The version under `key` in a map. A missing one is added after the entry that names the chart. */
export function versionSite(file: SourceFile, map: YamlNode, naming: YamlEntry, key: string): VersionSite {
  const entry = map.entry(key);
  const scalar = entry?.value.scalar;
  return {
    path: file.path,
    offset: scalar?.start ?? (entry ?? naming).key.start,
    ignoreCommentOffsets: [naming, entry, map.entries[0]].flatMap((each) => each?.key.start ?? []),
    written: textAt(map, key),
    owner: ownedByTool(file, scalar),
    write: (version) => [setEntry(file, map, naming, key, version)],
  };
}

function chartTarget({ chart, repository }: ChartRequest, dialect: HelmDialect, { oci }: Source): Target {
  return versionTarget({
    address: { repository: redact(repository), chart },
    dialect,
    subject: addressOf(repository, chart),
    async versions({ lookups }) {
      if (oci === undefined) return (await (await lookups.helm()).versions(repository, chart)).map(inFull);
      // A tag cannot hold a `+`.
      return (await (await lookups.oci()).tags(oci)).map((tag) => tag.replaceAll('_', '+'));
    },
  });
}

/** The part of a reference that does not depend on its state. */
export function siteOf(
  name: string,
  { path, offset, ignoreCommentOffsets, written }: VersionSite,
): Site & Pick<VersionSite, 'ignoreCommentOffsets' | 'written'> {
  return { name, path, offset, ignoreCommentOffsets, written };
}

export function chartReference(request: ChartRequest): Reference {
  const { chart, repository, site, locked, witnesses } = request;
  const source = chartSource(repository, chart);
  const base = { ...siteOf(chart, site), source, witnesses };
  const dialect = request.dialect ?? (isOci(repository) ? TAG_DIALECT : CHART_DIALECT);
  const exact = dialect.exact(site.written);
  const unpinnable = (reason: string): Reference => ({ ...base, state: 'unpinnable', reason });
  // An exact version needs no lookup, so it does not float even where none could be made.
  const unreachable = (why: string): Reference =>
    exact === undefined
      ? unpinnable(`${why}; write an exact version`)
      : { ...base, state: 'allowed', reason: `the version is exact, and ${why}` };

  if (site.owner !== undefined) return { ...base, state: 'allowed', reason: site.owner };
  if (isDigest(site.written.replace(/^.*@/, ''))) return { ...base, state: 'allowed', reason: 'it names a digest' };
  if (hasVariables(site.written)) {
    return unpinnable('the version is built from variables; write it out, or pin it where the variable is set');
  }
  if (source.names.length === 0) return unreachable("the chart's address is built from variables");
  const scheme = /^([a-z][\w+.-]*):\/\//i.exec(repository)?.[1]?.toLowerCase();
  if (scheme !== undefined && !['http', 'https', 'oci'].includes(scheme)) {
    return unreachable(`only a Helm plugin can read a repository at ${scheme}://`);
  }
  if (!dialect.isConstraint(site.written)) {
    if (isOci(repository)) return unpinnable(`the tag ${site.written} is no version; ask for a version or a range`);
    const hint = 'write a version, or a range such as ^1.2.0';
    return { ...base, state: 'broken', problem: { code: 'parse', message: 'this is not a version constraint', hint } };
  }
  const target = chartTarget(request, dialect, source);
  return {
    ...base,
    state: 'pinnable',
    target,
    pin: exact === undefined ? undefined : { value: exact },
    native: locked === undefined ? undefined : target.parsePin(isOci(repository) ? locked : inFull(locked), ''),
    rewrite: (pin) => site.write(pin.value),
  };
}

/** Reads an address that ends in the chart's name. */
export function splitOciUrl(url: string): Pick<ChartRequest, 'chart' | 'repository'> {
  const path = url.replace(/\/$/, '');
  return { chart: nameOf(path), repository: folderOf(path) };
}
