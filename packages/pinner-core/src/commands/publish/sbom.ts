// An SPDX 2.3 SBOM of the modules and providers that a release uses.
import { PackageURL } from 'packageurl-js';
import { version } from '../../../package.json';
import type { ModuleRelease } from '../../attestation/ledger';
import type { Dependency } from '../../model/module-format';
import { compareText, uniqueBy } from '../../util/collections';
import { sha256 } from '../../util/digest';
import { isWithin } from '../../util/paths';
import type { ModuleContent } from './module-content';

export const SBOM_PREDICATE = 'https://spdx.dev/Document';

const MODULE_ID = 'SPDXRef-Module';
const UNKNOWN_LOCATION = { downloadLocation: 'NOASSERTION', filesAnalyzed: false };

function toPackageUrl({ coordinates, pinned }: Dependency): string | undefined {
  if (!coordinates) return undefined;
  const { type, namespace, name, qualifiers = {}, subpath } = coordinates;
  const given = Object.entries(qualifiers).filter(([, value]) => value !== undefined);
  return new PackageURL(type, namespace, name, pinned, Object.fromEntries(given), subpath).toString();
}

/** A range is no version, so it goes into the comment. */
function describeDependency(dependency: Dependency): object {
  const { kind, name, requested, pinned } = dependency;
  const referenceLocator = toPackageUrl(dependency);
  return {
    name,
    versionInfo: pinned,
    comment: `A Terraform ${kind}${pinned === undefined ? `, at ${requested ?? 'any version'}` : ''}`,
    externalRefs: referenceLocator && [
      { referenceCategory: 'PACKAGE-MANAGER', referenceType: 'purl', referenceLocator },
    ],
  };
}

export function createSbom(release: ModuleRelease, { folder, configurations, uses }: ModuleContent): object {
  const dependencies = uniqueBy(
    uses.flatMap((each) => each.dependencies),
    ({ kind, name, requested }) => `${kind} ${name} ${requested}`,
  ).sort((a, b) => compareText(a.name, b.name));
  const included = [...configurations.keys()].filter((path) => !isWithin(folder, path)).sort();
  const parts = [
    ...included.map((name) => ({ relationshipType: 'CONTAINS', fields: { name, versionInfo: release.commit } })),
    ...dependencies.map((each) => ({ relationshipType: 'DEPENDS_ON', fields: describeDependency(each) })),
  ].map((part, index) => ({ ...part, SPDXID: `SPDXRef-Package-${index + 1}` }));
  const checksums = [{ algorithm: 'SHA256', checksumValue: release.digest.replace('sha256:', '') }];
  return {
    spdxVersion: 'SPDX-2.3',
    dataLicense: 'CC0-1.0',
    SPDXID: 'SPDXRef-DOCUMENT',
    name: `${release.module}@${release.version}`,
    documentNamespace: `https://spdx.org/spdxdocs/${encodeURIComponent(release.name)}-${sha256(JSON.stringify(release))}`,
    creationInfo: { created: release.time, creators: [`Tool: pinner-${version}`] },
    packages: [
      { SPDXID: MODULE_ID, name: release.module, versionInfo: release.version, checksums, ...UNKNOWN_LOCATION },
      ...parts.map(({ SPDXID, fields }) => ({ SPDXID, ...fields, ...UNKNOWN_LOCATION })),
    ],
    relationships: [
      { spdxElementId: 'SPDXRef-DOCUMENT', relationshipType: 'DESCRIBES', relatedSpdxElement: MODULE_ID },
      ...parts.map(({ SPDXID, relationshipType }) => ({
        spdxElementId: MODULE_ID,
        relationshipType,
        relatedSpdxElement: SPDXID,
      })),
    ],
  };
}
