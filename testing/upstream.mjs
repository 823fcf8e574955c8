// Mocks of the registries and git hosts that pinner queries: one HTTP server on loopback for each host.
// Each server follows the public protocol, including token authentication, pagination and service discovery.
import { createHash } from 'node:crypto';
import { createServer } from 'node:http';
import { zipSync } from 'fflate';

const OCI_INDEX = 'application/vnd.oci.image.index.v1+json';
const OCI_MANIFEST = 'application/vnd.oci.image.manifest.v1+json';
const TOKEN = 'issued-token';
const NPM_HOST = 'npm.example.test';
const PYPI_HOST = 'pypi.example.test';
const PLATFORM = { os: process.platform, arch: { x64: 'amd64' }[process.arch] ?? process.arch };

const hash = (algorithm, text) => createHash(algorithm).update(text).digest('hex');
const json = (body, headers = {}) => [200, JSON.stringify(body), { 'content-type': 'application/json', ...headers }];
const NOT_FOUND = [404, '{"errors":[{"code":"NOT_FOUND"}]}', { 'content-type': 'application/json' }];

/** Repositories under charts/ hold Helm charts, under modules/ OpenTofu modules, and the rest multi-platform images. */
function manifestOf(address, content) {
  const head = { schemaVersion: 2, annotations: { id: `${address} ${content}` } };
  const config = (mediaType) => ({ mediaType, digest: `sha256:${hash('sha256', '{}')}`, size: 2 });
  const artifact = { ...head, mediaType: OCI_MANIFEST, layers: [] };
  if (address.includes('/charts/')) return { ...artifact, config: config('application/vnd.cncf.helm.config.v1+json') };
  if (!address.includes('/modules/')) return { ...head, mediaType: OCI_INDEX, manifests: [] };
  return {
    ...artifact,
    artifactType: 'application/vnd.opentofu.modulepkg',
    config: config('application/vnd.oci.empty.v1+json'),
  };
}

export const digestOf = (address, content) => `sha256:${hash('sha256', JSON.stringify(manifestOf(address, content)))}`;
export const commitOf = (address, content) => hash('sha1', `${address} ${content}`);

/** Parses `name` or `name=content` (an alias or a moved tag). A trailing `!` marks it as annotated or yanked. */
function parseItem(word) {
  const marked = word.endsWith('!');
  const [name, content = name] = word.replace(/!$/, '').split('=');
  return { name, content, marked };
}

function oci(site, url, request) {
  const [, repository, kind, reference] = url.pathname.match(/^\/v2\/(.+)\/(manifests|tags)\/([^/]+)$/) ?? [];
  if (url.pathname === '/token') {
    const basic = `Basic ${Buffer.from(site.quirks.get('login') ?? '').toString('base64')}`;
    return site.quirks.has('login') && request.headers.authorization !== basic ? [401, '{}'] : json({ token: TOKEN });
  }
  if (url.pathname !== '/v2/' && !repository) return undefined;
  if (request.headers.authorization !== `Bearer ${TOKEN}`) {
    const scope = repository ? `,scope="repository:${repository}:pull"` : '';
    return [401, '{}', { 'www-authenticate': `Bearer realm="${site.url}/token",service="${site.host}"${scope}` }];
  }
  if (!repository) return json({});
  const tags = site.items('image', repository);
  if (!tags) return NOT_FOUND;
  if (kind === 'tags') {
    const rest = tags
      .map((tag) => tag.name)
      .sort()
      .filter((name) => name > (url.searchParams.get('last') ?? ''));
    const page = rest.slice(0, 2);
    const link = `</v2/${repository}/tags/list?last=${page.at(-1)}&n=2>; rel="next"`;
    return json({ name: repository, tags: page }, rest.length > 2 ? { link } : {});
  }
  const address = `${site.host}/${repository}`;
  const tag = tags.find(({ name, content }) => name === reference || digestOf(address, content) === reference);
  const manifest = tag && manifestOf(address, tag.content);
  if (!manifest || !request.headers.accept?.includes(manifest.mediaType)) return NOT_FOUND;
  const digest = site.quirks.has('no-digest-header') ? {} : { 'docker-content-digest': digestOf(address, tag.content) };
  return json(manifest, { 'content-type': manifest.mediaType, ...digest });
}

/** `1.0.0=hashicorp/aws:<6.0` is a release that constrains a provider. */
function moduleRelease({ name, content }) {
  const [source, version] = content.split(':');
  const providers = version ? [{ name: source.split('/')[1], source, version }] : [];
  return { version: name, root: { providers, dependencies: [] }, submodules: [] };
}

/** The same release as a zip archive. */
function moduleArchive({ content }) {
  const [source, version] = content.split(':');
  const entry = version ? `    ${source.split('/')[1]} = { source = "${source}", version = "${version}" }\n` : '';
  return zipSync({ 'main.tf': Buffer.from(`terraform {\n  required_providers {\n${entry}  }\n}\n`) });
}

/** The provider network mirror protocol, under /mirror/. It offers each release for this machine's platform. */
function providerMirror(site, url) {
  const [, name, file] = url.pathname.match(/^\/mirror\/(.+)\/([^/]+)\.json$/) ?? [];
  const items = site.items('mirror', name);
  if (!items) return undefined;
  if (file === 'index') return json({ versions: Object.fromEntries(items.map((item) => [item.name, {}])) });
  return json({ archives: { [`${PLATFORM.os}_${PLATFORM.arch}`]: { url: `${file}.zip` } } });
}

function terraform(site, url, request) {
  if (url.pathname === '/.well-known/terraform.json') {
    return json({ 'modules.v1': '/registry/modules/', 'providers.v1': '/registry/providers/' });
  }
  const [, kind, name, version, part] =
    url.pathname.match(/^\/registry\/(module|provider)s\/(.+)\/(?:versions|([^/]+)\/(download|module\.zip))$/) ?? [];
  if (!kind) return undefined;
  if (site.quirks.has('token') && request.headers.authorization !== `Bearer ${site.quirks.get('token')}`)
    return [401, '{}'];
  const items = site.items(kind, name.toLowerCase());
  if (!items) return NOT_FOUND;
  if (part) {
    const release = items.find((item) => item.name.replace(/^v/, '') === decodeURIComponent(version));
    if (!release || site.quirks.has('no-downloads')) return NOT_FOUND;
    return part === 'download' ? [204, '', { 'x-terraform-get': './module.zip' }] : [200, moduleArchive(release)];
  }
  if (kind === 'module') return json({ modules: [{ versions: items.map(moduleRelease) }] });
  return json({ versions: items.map((item) => ({ version: item.name, protocols: ['5.0'], platforms: [PLATFORM] })) });
}

function helm(site, url) {
  if (!url.pathname.endsWith('/index.yaml')) return undefined;
  const folder = url.pathname.slice(1, -'index.yaml'.length);
  const charts = site.names('chart').filter((path) => path.replace(/[^/]+$/, '') === folder);
  if (charts.length === 0) return NOT_FOUND;
  const entries = charts.map((path) => {
    const name = path.slice(folder.length);
    const releases = site
      .items('chart', path)
      .map(
        ({ name: version }) =>
          `  - apiVersion: v2\n    name: ${name}\n    version: "${version}"\n    created: "2024-01-01T00:00:00Z"\n` +
          `    digest: ${hash('sha256', path + version)}\n    urls:\n    - ${name}-${version}.tgz\n`,
      );
    return `  ${name}:\n${releases.join('')}`;
  });
  return [200, `apiVersion: v1\nentries:\n${entries.join('')}generated: "2024-01-01T00:00:00Z"\n`];
}

/** Smart-HTTP ref advertisement: enough for `git ls-remote`. The first item is the default branch. */
function git(site, url) {
  const [, repository] = url.pathname.match(/^\/(.+?)(?:\.git)?\/info\/refs$/) ?? [];
  if (!repository) return undefined;
  const items = site.items('git', repository);
  if (!items) return NOT_FOUND;
  const commit = (item) => commitOf(`${site.host}/${repository}`, item.content);
  const refName = ({ name }) => (name.startsWith('@') ? `refs/heads/${name.slice(1)}` : `refs/tags/${name}`);
  const lines = [`${commit(items[0])} HEAD\0symref=HEAD:${refName(items[0])}`];
  for (const item of [...items].sort((a, b) => (refName(a) < refName(b) ? -1 : 1))) {
    if (item.marked)
      lines.push(`${hash('sha1', `tag ${item.name}`)} ${refName(item)}`, `${commit(item)} ${refName(item)}^{}`);
    else lines.push(`${commit(item)} ${refName(item)}`);
  }
  const packet = (text) => `${(text.length + 5).toString(16).padStart(4, '0')}${text}\n`;
  const body = `${packet('# service=git-upload-pack')}0000${lines.map(packet).join('')}0000`;
  return [200, body, { 'content-type': 'application/x-git-upload-pack-advertisement' }];
}

function npm(site, url) {
  if (site.host !== NPM_HOST) return undefined;
  const name = decodeURIComponent(url.pathname.slice(1));
  const items = site.items('npm', name);
  if (!items) return NOT_FOUND;
  const manifest = (version) => [version, { name, version, dist: { tarball: `${site.url}/${name}/-/${version}.tgz` } }];
  const tags = items.filter((item) => item.name !== item.content).map((item) => [item.name, item.content]);
  return json({
    name,
    'dist-tags': Object.fromEntries(tags),
    versions: Object.fromEntries(items.map((item) => manifest(item.content))),
  });
}

function pypi(site, url) {
  const [, name] = url.pathname.match(/^\/simple\/([^/]+)\/$/) ?? [];
  if (!name) return undefined;
  const items = site.items('pypi', name);
  if (!items) return NOT_FOUND;
  const files = items.map(({ name: version, marked }) => {
    const filename = `${name.replaceAll('-', '_')}-${version}-py3-none-any.whl`;
    return {
      filename,
      url: `${site.url}/files/${filename}`,
      hashes: { sha256: hash('sha256', filename) },
      yanked: marked,
    };
  });
  const body = { meta: { 'api-version': '1.0' }, name, files };
  return json(body, { 'content-type': 'application/vnd.pypi.simple.v1+json' });
}

class Site {
  quirks = new Map();
  #catalogue = new Map();
  #refused = 0;

  constructor(host) {
    this.host = host;
  }

  publish(kind, name, items) {
    const key = `${kind} ${name}`;
    const known = this.#catalogue.get(key) ?? new Map();
    for (const item of items) known.set(item.name, item);
    this.#catalogue.set(key, known);
  }

  items(kind, name) {
    const known = this.#catalogue.get(`${kind} ${name}`);
    return known && [...known.values()];
  }

  names(kind) {
    return [...this.#catalogue.keys()]
      .filter((key) => key.startsWith(`${kind} `))
      .map((key) => key.slice(kind.length + 1));
  }

  answer(request) {
    if (this.quirks.has('down')) return [503, 'unavailable'];
    if (this.quirks.has('html'))
      return [200, '<html><body>Please sign in</body></html>', { 'content-type': 'text/html' }];
    if (this.#refused < Number(this.quirks.get('throttle') ?? 0)) {
      this.#refused += 1;
      return [429, 'slow down', { 'retry-after': '1' }];
    }
    const url = new URL(request.url, this.url);
    for (const protocol of [oci, terraform, providerMirror, helm, git, pypi, npm]) {
      const answer = protocol(this, url, request);
      if (answer) return answer;
    }
    return NOT_FOUND;
  }
}

export class Upstream {
  /** Every request seen, as `host METHOD path`; a host that was not declared appears as `stray`. */
  requests = [];
  #sites = new Map();
  #servers = [];
  #proxy;

  /** Applies one line of a case's upstream section; README.md lists the forms. */
  async declare(line) {
    const [kind, address, ...words] = line.trim().split(/\s+/);
    const fixedHost = { npm: NPM_HOST, pypi: PYPI_HOST }[kind];
    const [host, ...path] = fixedHost ? [fixedHost, address] : address.split('/');
    const site = await this.#site(host);
    if (kind === 'quirk') site.quirks.set(words[0], words[1]);
    else site.publish(kind, path.join('/'), words.map(parseItem));
  }

  /** The environment that sends a client here, and everything else to a proxy that refuses it. */
  async environment() {
    this.#proxy ??= await this.#listen((request, response) => {
      this.requests.push(`stray ${request.method} ${request.url}`);
      response.writeHead(403).end();
    });
    const sites = [...this.#sites.values()];
    const rewrites = sites.flatMap(({ host, url }) =>
      [`https://${host}/`, `ssh://git@${host}/`, `git@${host}:`].map((from) => [`url.${url}/.insteadOf`, from]),
    );
    const local = (host) => this.#sites.get(host)?.url ?? this.#proxy;
    return {
      PINNER_MIRRORS: sites.map(({ host, url }) => `${host}=${url}`).join(','),
      npm_config_registry: `${local(NPM_HOST)}/`,
      PIP_INDEX_URL: `${local(PYPI_HOST)}/simple/`,
      GIT_ALLOW_PROTOCOL: 'http:https:file',
      GIT_CONFIG_COUNT: String(rewrites.length),
      ...Object.fromEntries(
        rewrites.flatMap(([key, value], i) => [
          [`GIT_CONFIG_KEY_${i}`, key],
          [`GIT_CONFIG_VALUE_${i}`, value],
        ]),
      ),
      ...Object.fromEntries(
        ['http_proxy', 'https_proxy', 'HTTP_PROXY', 'HTTPS_PROXY'].map((name) => [name, this.#proxy]),
      ),
      no_proxy: '127.0.0.1',
      NO_PROXY: '127.0.0.1',
    };
  }

  close() {
    for (const server of this.#servers) server.close().closeAllConnections();
  }

  async #site(host) {
    if (this.#sites.has(host)) return this.#sites.get(host);
    const site = new Site(host);
    site.url = await this.#listen((request, response) => {
      this.requests.push(`${host} ${request.method} ${request.url}`);
      const [status, body, headers] = site.answer(request);
      response.writeHead(status, { 'content-length': Buffer.byteLength(body), ...headers }).end(body);
    });
    this.#sites.set(host, site);
    return site;
  }

  #listen(handler) {
    const server = createServer(handler).on('connect', (request, socket) => {
      this.requests.push(`stray CONNECT ${request.url}`);
      socket.on('error', () => {}).end('HTTP/1.1 403 Forbidden\r\n\r\n');
    });
    this.#servers.push(server);
    return new Promise((resolve) =>
      server.listen(0, '127.0.0.1', () => resolve(`http://127.0.0.1:${server.address().port}`)),
    );
  }
}
