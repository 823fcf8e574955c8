// A repository that publishes its modules in all three ways, to servers on loopback that the real tools trust.
import { existsSync, readFileSync } from 'node:fs';
import { scratch } from '../../testing/jest.mjs';
import { moduleText, Platform } from '../../testing/platform.mjs';
import { signer } from './cosign';
import { startRegistry } from './docker-registry';
import { routeServer } from './terraform-hosts';
import { issueToken, tokenSettings } from './token-service';

/**
 * The static registry's server sends the header that pinner asks for, unless `sendsHeader` is set to false.
 * With `rights`, the actions of each user, the OCI registry asks for tokens.
 */
export async function startPublisher(files, { htpasswd, rights, key } = {}) {
  const made = { key: key ?? (await signer(undefined, 'open-sesame')), sendsHeader: true };
  const findRoute = (_, path) => {
    if (path === '/token') return (request) => issueToken(request, web.tls, rights);
    const file = made.repo.path(`public${path}`);
    const header = made.sendsHeader && path.endsWith('/download') && { 'x-terraform-get': './module.zip' };
    const type = path.endsWith('.json') && { 'content-type': 'application/json' };
    return existsSync(file) ? [200, readFileSync(file), { ...header, ...type }] : undefined;
  };
  const web = await routeServer(new Proxy({}, { get: findRoute }));
  const registry = await startRegistry({ htpasswd, token: rights && tokenSettings(web), tls: web.tls });
  const settings = [
    '[publish]',
    'modules = ["modules/*"]',
    'git_tags = true',
    `oci = "oci://${registry.host}/modules"`,
    'registry = { folder = "public", namespace = "fernlab", system = "aws" }',
    'key = "keys/cosign.pub"\n',
  ];
  made.repo = scratch(
    {
      'pinner.toml': settings.join('\n'),
      'keys/cosign.pub': made.key.publicKey,
      'modules/net/main.tf': moduleText('net'),
      ...files,
    },
    { ...web.env, ...made.key.env },
  );
  const platform = new Platform(made.repo);
  const consumer = (more) =>
    scratch({ 'keys/cosign.pub': made.key.publicKey, ...more }, { ...web.env, ...platform.env });
  return Object.assign(made, { platform, consumer, ociHost: registry.host, webHost: new URL(web.secureUrl).host });
}
