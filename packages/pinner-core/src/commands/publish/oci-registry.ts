// Publishes modules in OpenTofu's OCI format, with their bundles attached as cosign attaches them.
import { SIGSTORE_BUNDLE } from '../../attestation/envelope';
import type { ModuleRelease } from '../../attestation/ledger';
import { describeContent, type Descriptor, OCI_MANIFEST, type OciPusher } from '../../registries/oci/push';
import { asString, dig } from '../../util/collections';
import { tryParseJson } from '../../util/json';
import type { Delivery, Destination } from './destination';

const EMPTY_CONFIG = Buffer.from('{}');

function toManifest(artifactType: string, layer: Descriptor, more: object): Buffer {
  const config = describeContent('application/vnd.oci.empty.v1+json', EMPTY_CONFIG);
  return Buffer.from(
    JSON.stringify({ schemaVersion: 2, mediaType: OCI_MANIFEST, artifactType, config, layers: [layer], ...more }),
  );
}

/** The ledger records this manifest's digest and later runs build it again, so these bytes must never change. */
export function createModuleManifest(
  { module, version, commit }: Pick<ModuleRelease, 'module' | 'version' | 'commit'>,
  archive: Uint8Array,
): Buffer {
  const annotations = {
    'org.opencontainers.image.title': module,
    'org.opencontainers.image.version': version,
    'org.opencontainers.image.revision': commit,
  };
  return toManifest('application/vnd.opentofu.modulepkg', describeContent('archive/zip', archive), { annotations });
}

function toReferrer(subject: Descriptor, bundle: Buffer): { descriptor: Descriptor; manifest: Buffer } {
  const payload = asString(dig(tryParseJson(bundle), 'dsseEnvelope', 'payload')) ?? '';
  const annotations = {
    'dev.sigstore.bundle.content': 'dsse-envelope',
    'dev.sigstore.bundle.predicateType':
      asString(dig(tryParseJson(Buffer.from(payload, 'base64')), 'predicateType')) ?? '',
  };
  const manifest = toManifest(SIGSTORE_BUNDLE, describeContent(SIGSTORE_BUNDLE, bundle), { subject, annotations });
  return {
    manifest,
    descriptor: { ...describeContent(OCI_MANIFEST, manifest), artifactType: SIGSTORE_BUNDLE, annotations },
  };
}

async function listReferrers(delivery: Delivery, manifest: Uint8Array): Promise<ReturnType<typeof toReferrer>[]> {
  const subject = describeContent(OCI_MANIFEST, manifest);
  return [...(await delivery.bundles()).values()].map((bundle) => toReferrer(subject, bundle));
}

/** `address` is `oci://host/path`. `connect` gives a client that has no answers from before a push. */
export function ociRegistry(address: string, connect: () => OciPusher): Destination {
  const toRepository = ({ name }: ModuleRelease): string => `${address.replace(/^oci:\/\/|\/$/g, '')}/${name}`;
  return {
    restoresOlderReleases: false,
    locate: (release) => `oci://${toRepository(release)}?tag=${release.version}`,
    async inspect(delivery) {
      const [client, { release }] = [connect(), delivery];
      const found = await client.manifest(toRepository(release), release.version);
      if (found?.digest !== release.manifest) return found ? 'taken' : 'missing';
      const attached = await client.referrers(toRepository(release), found.digest);
      const wanted = await listReferrers(delivery, found.bytes);
      return wanted.every(({ descriptor }) => attached.includes(descriptor.digest)) ? 'complete' : 'missing';
    },
    prepare: ({ release }) => connect().pushBlob(toRepository(release), EMPTY_CONFIG),
    async deliver(delivery) {
      const [client, { release }] = [connect(), delivery];
      const [repository, archive] = [toRepository(release), await delivery.archive()];
      for (const blob of [EMPTY_CONFIG, archive, ...(await delivery.bundles()).values()])
        await client.pushBlob(repository, blob);
      const manifest = createModuleManifest(release, archive);
      await client.pushManifest(repository, release.manifest, manifest);
      await client.pushReferrers(repository, release.manifest, await listReferrers(delivery, manifest));
      await client.pushManifest(repository, release.version, manifest);
    },
  };
}
