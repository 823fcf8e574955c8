// Signs a release: a cosign signature, provenance and an SBOM, each an in-toto statement about the same subjects.
import { type Envelope, readSigstoreBundle } from '../../attestation/envelope';
import { formatRelease, type ModuleRelease } from '../../attestation/ledger';
import {
  ADDRESS_ANNOTATION,
  readStatement,
  RELEASE_ANNOTATION,
  SIGNATURE_PREDICATE,
} from '../../attestation/statement';
import { verifyRecordedRelease } from '../../attestation/verify';
import { sha256 } from '../../util/digest';
import type { PublishContext } from './context';
import type { ModuleContent } from './module-content';
import type { Bundles } from './origin';
import { createProvenance, PROVENANCE_PREDICATE } from './provenance';
import { createSbom, SBOM_PREDICATE } from './sbom';
import { keyMismatchError, type Signing } from './signing';
import { toRegistryAddress } from './static-registry';

const findAddress = ({ settings: { registry } }: PublishContext, { name }: ModuleRelease): string | undefined =>
  registry && toRegistryAddress(registry, name);

const listEnvelopes = (bundles: Bundles): Envelope[] =>
  [...bundles.values()].flatMap((content) => readSigstoreBundle(content) ?? []);

/** Whether the bundles pass the check that a rule with this key makes. */
export function isAttested(
  context: PublishContext,
  { signer }: Signing,
  release: ModuleRelease,
  bundles: Bundles,
): boolean {
  const envelopes = listEnvelopes(bundles);
  const [recorded, address] = [{ ...release, ledger: context.address }, findAddress(context, release)];
  return verifyRecordedRelease(recorded, envelopes, { signer, provenance: {} }, address).failures.length === 0;
}

/** Whether this key has signed another line than the one that the ledger now has beside these bundles. */
export const isLineEdited = ({ signer }: Signing, release: ModuleRelease, bundles: Bundles): boolean =>
  listEnvelopes(bundles).some(
    (envelope) => readStatement(envelope).release !== formatRelease(release) && signer.check(envelope).isSigned,
  );

/** Rejects unless the public key verifies each bundle. */
export async function attest(
  context: PublishContext,
  signing: Signing,
  release: ModuleRelease,
  content: ModuleContent,
): Promise<Bundles> {
  const annotations = {
    [RELEASE_ANNOTATION]: formatRelease(release),
    [ADDRESS_ANNOTATION]: findAddress(context, release),
  };
  // cosign looks for the manifest's digest in an OCI registry, and for the archive's when it is given a file.
  const subject = [
    { name: release.module, digest: { sha256: release.manifest.replace('sha256:', '') }, annotations },
    { name: 'module.zip', digest: { sha256: release.digest.replace('sha256:', '') } },
  ];
  const predicates = [
    ['signature', SIGNATURE_PREDICATE, {}],
    ['provenance', PROVENANCE_PREDICATE, createProvenance(release, context.address, context.env)],
    ['sbom', SBOM_PREDICATE, createSbom(release, content)],
  ] as const;
  const bundles = new Map<string, Buffer>();
  for (const [kind, predicateType, predicate] of predicates) {
    const bundle = await signing.sign(
      JSON.stringify({ _type: 'https://in-toto.io/Statement/v1', subject, predicateType, predicate }),
    );
    const envelope = readSigstoreBundle(bundle);
    if (!envelope || !signing.signer.check(envelope).isSigned) throw keyMismatchError(signing.signer);
    // The hash keeps the bundles of several keys apart.
    bundles.set(`${kind}-${sha256(bundle).slice(0, 8)}.sigstore.json`, bundle);
  }
  return bundles;
}
