// The real cosign, signing by key with no transparency log, no timestamp and no trust root to download.
import { scratch, upstream } from '../../testing/jest.mjs';
import { TOOLS_PATH, tool } from './tools';

const PROVENANCE = {
  buildDefinition: { buildType: 'https://example.test/build', externalParameters: {} },
  runDetails: { builder: { id: 'https://example.test/builder' } },
};

/** A key pair, made by cosign or imported from the PEM text of a private key. */
export async function signer(privateKey, password = '') {
  // Behind this proxy, a request to any host but the registry fails and is recorded.
  const proxy = await upstream();
  const files = { 'predicate.json': JSON.stringify(PROVENANCE), 'private.pem': privateKey ?? '' };
  const home = scratch(files, { ...proxy.env, PATH: TOOLS_PATH, COSIGN_PASSWORD: password });
  const cosign = async (...args) => {
    await home.succeed(tool('cosign'), args);
    expect(proxy.requests).toEqual([]);
  };
  await (privateKey ? cosign('import-key-pair', '-k', 'private.pem', '-o', 'cosign') : cosign('generate-key-pair'));
  await cosign('signing-config', 'create', '--out', 'config.json');
  await cosign('trusted-root', 'create', '--out', 'root.json');
  const flags = (legacy) => [
    ...['--yes', '--key', 'cosign.key'],
    ...(legacy
      ? ['--new-bundle-format=false', '--use-signing-config=false', '--tlog-upload=false']
      : ['--signing-config', 'config.json', '--trusted-root', 'root.json']),
  ];
  return {
    publicKey: home.read('cosign.pub'),
    /** The variables with which `pinner publish` signs. */
    env: { COSIGN_PRIVATE_KEY: home.read('cosign.key'), COSIGN_PASSWORD: password },
    sign: (image, { legacy } = {}) => cosign('sign', ...flags(legacy), image),
    attest: (image, { legacy, type = 'slsaprovenance1' } = {}) =>
      cosign('attest', ...flags(legacy), '--type', type, '--predicate', 'predicate.json', image),
  };
}
