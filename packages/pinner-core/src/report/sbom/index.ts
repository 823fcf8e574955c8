// The `cyclonedx` and `spdx` formats.
import { version as pinnerVersion } from '../../../package.json';
import type { ReportedReference } from '../../model/report';
import { describeSpdxDocument, describeSpdxPackage, SPDX_DOCUMENT_ID } from '../../syntax/spdx';
import { sha256 } from '../../util/digest';
import { currentTimestamp } from '../../util/duration';
import { listPackages, type Package } from './graph';

const ROOT_ID = 'Workspace';

const listDirect = (packages: readonly Package[]): Package[] => packages.filter(({ places }) => places.size > 0);

const toIds = (packages: Iterable<Package>): string[] => [...packages].map(({ id }) => id);

const listFacts = ({ statuses, requests, places }: Package): [string, Set<string>][] => [
  ['status', statuses],
  ['requested', requests],
  ['place', places],
];

function toCycloneDx(name: string, timestamp: string, packages: readonly Package[]): object {
  return {
    $schema: 'http://cyclonedx.org/schema/bom-1.6.schema.json',
    bomFormat: 'CycloneDX',
    specVersion: '1.6',
    version: 1,
    metadata: {
      timestamp,
      tools: { components: [{ type: 'application', name: 'pinner', version: pinnerVersion }] },
      component: { 'bom-ref': ROOT_ID, type: 'application', name },
    },
    components: packages.map((each) => ({
      'bom-ref': each.id,
      // syft drops a component of the type `container`. The package URL tells an image apart.
      type: 'library',
      name: each.name,
      version: each.version,
      purl: each.purl,
      hashes: each.hash && [{ alg: each.hash.algorithm, content: each.hash.hex }],
      properties: listFacts(each).flatMap(([key, values]) =>
        [...values].map((value) => ({ name: `pinner:${key}`, value })),
      ),
    })),
    // An entry says that a package's dependencies are known, so a package without a record has none.
    dependencies: [
      { ref: ROOT_ID, dependsOn: toIds(listDirect(packages)) },
      ...packages.flatMap(({ id, uses }) => (uses ? { ref: id, dependsOn: toIds(uses) } : [])),
    ],
  };
}

function toSpdx(name: string, timestamp: string, packages: readonly Package[]): object {
  const relate = (from: string, used: Iterable<Package>): object[] =>
    toIds(used).map((id) => ({
      spdxElementId: `SPDXRef-${from}`,
      relationshipType: 'DEPENDS_ON',
      relatedSpdxElement: `SPDXRef-${id}`,
    }));
  const described = packages.map((each) =>
    describeSpdxPackage(`SPDXRef-${each.id}`, {
      name: each.name,
      versionInfo: each.version,
      purl: each.purl,
      checksums: each.hash && [{ algorithm: each.hash.algorithm.replace('-', ''), checksumValue: each.hash.hex }],
      comment: listFacts(each)
        .flatMap(([key, values]) => (values.size > 0 ? `${key}: ${[...values].join(', ')}` : []))
        .join('; '),
    }),
  );
  return {
    ...describeSpdxDocument(
      name,
      `${encodeURIComponent(name)}-${sha256(JSON.stringify([timestamp, described]))}`,
      timestamp,
    ),
    packages: [describeSpdxPackage(`SPDXRef-${ROOT_ID}`, { name }), ...described],
    relationships: [
      { spdxElementId: SPDX_DOCUMENT_ID, relationshipType: 'DESCRIBES', relatedSpdxElement: `SPDXRef-${ROOT_ID}` },
      ...relate(ROOT_ID, listDirect(packages)),
      ...packages.flatMap(({ id, uses = [] }) => relate(id, uses)),
    ],
  };
}

/** `name` is that of the folder which the inventory is of. */
export function toSbom(format: 'cyclonedx' | 'spdx', name: string, references: readonly ReportedReference[]): object {
  const timestamp = currentTimestamp();
  return (format === 'spdx' ? toSpdx : toCycloneDx)(name, timestamp, listPackages(references));
}
