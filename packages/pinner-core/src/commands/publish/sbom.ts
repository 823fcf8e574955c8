// An SPDX 2.3 SBOM of the modules and providers that a release uses.
import type { ModuleRelease } from '../../attestation/ledger';
import type { Dependency } from '../../model/module-format';
import { toPackageUrl } from '../../syntax/package-url';
import { describeSpdxDocument, describeSpdxPackage, SPDX_DOCUMENT_ID, type SpdxPackage } from '../../syntax/spdx';
import { compareText, uniqueBy } from '../../util/collections';
import { sha256 } from '../../util/digest';
import { isWithin } from '../../util/paths';
import type { ModuleContent } from './module-content';

export const SBOM_PREDICATE = 'https://spdx.dev/Document';

const MODULE_ID = 'SPDXRef-Module';

/** A range is no version, so it goes into the comment. */
function describeDependency(dependency: Dependency): SpdxPackage {
  const { kind, name, requested, pinned } = dependency;
  return {
    name,
    versionInfo: pinned,
    comment: `A Terraform ${kind}${pinned === undefined ? `, at ${requested ?? 'any version'}` : ''}`,
    purl: toPackageUrl(dependency.coordinates, pinned),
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
    ...describeSpdxDocument(
      `${release.module}@${release.version}`,
      `${encodeURIComponent(release.name)}-${sha256(JSON.stringify(release))}`,
      release.time,
    ),
    packages: [
      describeSpdxPackage(MODULE_ID, { name: release.module, versionInfo: release.version, checksums }),
      ...parts.map(({ SPDXID, fields }) => describeSpdxPackage(SPDXID, fields)),
    ],
    relationships: [
      { spdxElementId: SPDX_DOCUMENT_ID, relationshipType: 'DESCRIBES', relatedSpdxElement: MODULE_ID },
      ...parts.map(({ SPDXID, relationshipType }) => ({
        spdxElementId: MODULE_ID,
        relationshipType,
        relatedSpdxElement: SPDXID,
      })),
    ],
  };
}
