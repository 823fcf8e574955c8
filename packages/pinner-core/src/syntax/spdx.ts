// The parts that every SPDX 2.3 document of pinner's has.
import { version } from '../../package.json';

export const SPDX_DOCUMENT_ID = 'SPDXRef-DOCUMENT';

export interface SpdxPackage {
  readonly name: string;
  readonly versionInfo?: string;
  readonly checksums?: readonly { readonly algorithm: string; readonly checksumValue: string }[];
  readonly comment?: string;
  readonly purl?: string;
}

/** `uniqueName` ends the document's namespace, which no other document may have. */
export const describeSpdxDocument = (name: string, uniqueName: string, created: string): object => ({
  spdxVersion: 'SPDX-2.3',
  dataLicense: 'CC0-1.0',
  SPDXID: SPDX_DOCUMENT_ID,
  name,
  documentNamespace: `https://spdx.org/spdxdocs/${uniqueName}`,
  creationInfo: { created, creators: [`Tool: pinner-${version}`] },
});

export const describeSpdxPackage = (SPDXID: string, { purl: referenceLocator, ...fields }: SpdxPackage): object => ({
  SPDXID,
  ...fields,
  externalRefs: referenceLocator && [{ referenceCategory: 'PACKAGE-MANAGER', referenceType: 'purl', referenceLocator }],
  downloadLocation: 'NOASSERTION',
  filesAnalyzed: false,
});
