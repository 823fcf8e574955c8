// A Terraform registry on loopback that serves whole packages, so that the real tofu can install from it.
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { zipSync } from 'fflate';
import { onCleanup, scratch } from '../../testing/jest.mjs';
import { tool, TOOLS_PATH } from './tools';

/** Every provider also has a build for these platforms, on which no test runs. */
export const OTHER_PLATFORMS = ['freebsd_arm', 'solaris_amd64'];

const HOST = 'registry.opentofu.org';
export const PLATFORM = { os: process.platform, arch: { x64: 'amd64' }[process.arch] ?? process.arch };

export const zip = (files) =>
  Buffer.from(
    zipSync(Object.fromEntries(Object.entries(files).map(([name, text]) => [name, Buffer.from(text)])), {
      mtime: '2020-01-02',
      os: 3,
      attrs: 0o100755 << 16,
    }),
  );

export function providerAnswer(versions, name, rest, url) {
  if (rest === 'versions')
    return { versions: versions.map((version) => ({ version, protocols: ['5.0'], platforms: [PLATFORM] })) };
  const [version, part, os = PLATFORM.os, arch = PLATFORM.arch] = rest.split('/');
  const binary = `terraform-provider-${name.split('/')[1]}`;
  const build = (platform) => {
    const archive = zip({ [`${binary}_v${version}`]: `#!/bin/sh\n# ${version} ${platform}\n` });
    const shasum = createHash('sha256').update(archive).digest('hex');
    return { filename: `${binary}_${version}_${platform}.zip`, archive, shasum };
  };
  const { filename, archive, shasum } = build(`${os}_${arch}`);
  const builds = [`${PLATFORM.os}_${PLATFORM.arch}`, ...OTHER_PLATFORMS].map(build);
  const sums = Buffer.from(builds.map((each) => `${each.shasum}  ${each.filename}\n`).join(''));
  const at = (file) => `${url}/p/${name}/${version}/${file}`;
  const links = {
    download_url: at(`zip/${os}/${arch}`),
    shasums_url: at('sums'),
    shasums_signature_url: at('signature'),
  };
  const download = {
    os,
    arch,
    ...links,
    protocols: ['5.0'],
    filename,
    shasum,
    signing_keys: { gpg_public_keys: [] },
  };
  return { download, zip: archive, sums, signature: Buffer.from('none') }[part];
}

function moduleAnswer(releases, rest) {
  if (rest === 'versions') return { modules: [{ versions: Object.keys(releases).map((version) => ({ version })) }] };
  const [version, part] = decodeURIComponent(rest).split('/');
  return part === 'download' ? { location: './module.zip' } : zip(releases[version]);
}

/** `providers` maps a name to its versions, and `modules` a name to the files of each version. */
export async function terraformRegistry({ providers = {}, modules = {} }) {
  const server = createServer((request, response) => {
    const [, provider, providerRest] = request.url.match(/^\/p\/([^/]+\/[^/]+)\/(.+)$/) ?? [];
    const [, module, moduleRest] = request.url.match(/^\/m\/([^/]+\/[^/]+\/[^/]+)\/(.+)$/) ?? [];
    const answer =
      (request.url === '/.well-known/terraform.json' && { 'modules.v1': `${url}/m`, 'providers.v1': '../p/' }) ||
      (providers[provider] && providerAnswer(providers[provider], provider, providerRest, url)) ||
      (modules[module] && moduleAnswer(modules[module], moduleRest));
    response.writeHead(answer ? 200 : 404, { 'content-type': 'application/json' });
    response.end(Buffer.isBuffer(answer) ? answer : JSON.stringify(answer ?? {}));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onCleanup(() => server.close().closeAllConnections());
  const url = `http://127.0.0.1:${server.address().port}`;

  /** A repository in which both tofu and pinner use this registry. */
  return (files) => {
    const repo = scratch({
      '~/tofurc': `host "${HOST}" {\n  services = { "modules.v1" = "${url}/m/", "providers.v1" = "${url}/p/" }\n}\n`,
      'pinner.toml': `[terraform]\nregistry = "${HOST}"\n`,
      '.gitignore': '.terraform/\n',
      ...files,
    });
    Object.assign(repo.env, {
      PATH: TOOLS_PATH,
      TF_CLI_CONFIG_FILE: repo.path('~/tofurc'),
      CHECKPOINT_DISABLE: '1',
      PINNER_MIRRORS: `${HOST}=${url}`,
    });
    return Object.assign(repo, { tofu: (cwd, ...args) => repo.run(tool('tofu'), [...args, '-no-color'], { cwd }) });
  };
}
