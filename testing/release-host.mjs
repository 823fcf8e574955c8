// One server on loopback that serves whole releases with their dates: modules, charts, and any further route.
// Git repositories are real ones in a folder, and `insteadOf` sends their public addresses there.
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { dirname, join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { zipSync } from 'fflate';
import { packTar } from 'modern-tar';
import { stringify } from 'yaml';
import { Upstream } from './upstream.mjs';
import { Scratch } from './workspace.mjs';

export const CHARTS = 'https://charts.example.test/stable';

const MIRRORED = ['registry.terraform.io', 'registry.opentofu.org', 'modules.example.test', 'charts.example.test'];
const GIT_HOSTS = ['github.com', 'gitlab.com', 'git.example.test'];
const DAY_MS = 86_400_000;

export const daysAgo = (days) => new Date(Math.floor((Date.now() - days * DAY_MS) / 1000) * 1000).toISOString();

export const zip = (files) =>
  Buffer.from(zipSync(Object.fromEntries(Object.entries(files).map(([name, text]) => [name, Buffer.from(text)]))));

export async function tarball(files) {
  const entries = Object.entries(files).map(([name, body]) => ({
    header: { name, size: Buffer.byteLength(body) },
    body,
  }));
  return gzipSync(await packTar(entries));
}

/** A `module` block. */
export const call = (name, source, version, more = '') =>
  `module "${name}" {\n  source = "${source}"\n${version ? `  version = "${version}"\n` : ''}${more}}\n`;

class GitRepository {
  constructor(folder, env) {
    Object.assign(this, { folder, env });
    mkdirSync(folder, { recursive: true });
    this.git('init', '-q', '-b', 'main', '--template=');
    writeFileSync(join(folder, '.git/config'), '[uploadpack]\nallowFilter = true\nallowAnySHA1InWant = true\n', {
      flag: 'a',
    });
  }

  git(...args) {
    const { date = '2024-01-01T00:00:00Z' } = typeof args.at(-1) === 'object' ? args.pop() : {};
    const env = { ...this.env, GIT_AUTHOR_DATE: date, GIT_COMMITTER_DATE: date };
    const identity = ['-c', 'user.name=test', '-c', 'user.email=test@example.test'];
    return execFileSync('git', [...identity, ...args], {
      cwd: this.folder,
      env,
      encoding: 'utf8',
      stdio: 'pipe',
    }).trim();
  }

  /** A file whose text is undefined is removed. Returns the commit. */
  commit(files, { subject = 'change', tag, date } = {}) {
    for (const [name, text] of Object.entries(files)) {
      mkdirSync(dirname(join(this.folder, name)), { recursive: true });
      if (text === undefined) rmSync(join(this.folder, name));
      else writeFileSync(join(this.folder, name), text);
    }
    if (Object.keys(files).length > 0) this.git('add', '--', ...Object.keys(files));
    this.git('commit', '-q', '--allow-empty', '-m', subject, { date });
    if (tag) this.git('tag', '-f', tag);
    return this.git('rev-parse', 'HEAD');
  }
}

export class ReleaseHost {
  /** By path: a body, or `[status, body, headers]`, or a function of the request that gives either. */
  routes = new Map([['/.well-known/terraform.json', { 'modules.v1': '/m/', 'providers.v1': '/p/' }]]);
  /** The path of each request. */
  requests = [];
  /** How long each answer takes, in milliseconds. */
  delay = 0;
  #store = new Scratch();
  #upstream = new Upstream();
  #releases = new Map();
  #server = createServer((request, response) => setTimeout(() => this.#answer(request, response), this.delay));

  /** `hosts` are served too. `env` sends a client here, and lets it reach no other host. */
  static async start(...hosts) {
    const host = new ReleaseHost();
    await once(host.#server.listen(0, '127.0.0.1'), 'listening');
    host.url = `http://127.0.0.1:${host.#server.address().port}`;
    const rewrites = GIT_HOSTS.flatMap((name, index) => [
      [`GIT_CONFIG_KEY_${index}`, `url.file://${host.#store.path(name)}/.insteadOf`],
      [`GIT_CONFIG_VALUE_${index}`, `https://${name}/`],
    ]);
    host.env = {
      ...(await host.#upstream.environment()),
      ...Object.fromEntries(rewrites),
      GIT_CONFIG_COUNT: String(GIT_HOSTS.length),
      PINNER_MIRRORS: [...MIRRORED, ...hosts].map((name) => `${name}=${host.url}`).join(','),
      npm_config_registry: `${host.url}/npm/`,
      PIP_INDEX_URL: `${host.url}/simple/`,
    };
    return host;
  }

  /** The requests to hosts that are not served here. */
  get strays() {
    return this.#upstream.requests;
  }

  /** `content` is the files, an archive, or the source address that the registry names. It may replace a release. */
  module(name, version, content, { date } = {}) {
    const releases = this.#add(`module ${name}`, { version, 'published-at': date });
    const location = typeof content === 'string' ? content : `${this.url}/m/${name}/${version}/module.zip`;
    this.routes.set(`/m/${name}/versions`, { modules: [{ versions: releases.map(({ version }) => ({ version })) }] });
    this.routes.set(`/v2/modules/${name}`, { included: releases.map((attributes) => ({ attributes })) });
    this.routes.set(`/m/${name}/${version}/download`, [204, '', { 'x-terraform-get': location }]);
    if (typeof content !== 'string')
      this.routes.set(`/m/${name}/${version}/module.zip`, Buffer.isBuffer(content) ? content : zip(content));
  }

  async chart(name, version, { date, appVersion, files = {} } = {}) {
    this.#add('charts', { name, version, created: date, urls: [`${name}-${version}.tgz`] }, `${name} ${version}`);
    const all = [...this.#releases.get('charts').values()];
    const entries = Object.fromEntries(all.map((each) => [each.name, all.filter((other) => other.name === each.name)]));
    const own = { 'Chart.yaml': stringify({ apiVersion: 'v2', name, version, appVersion }), ...files };
    const archive = await tarball(
      Object.fromEntries(Object.entries(own).map(([path, text]) => [`${name}/${path}`, text])),
    );
    this.routes.set('/stable/index.yaml', stringify({ apiVersion: 'v1', entries }, { aliasDuplicateObjects: false }));
    this.routes.set(`/stable/${name}-${version}.tgz`, archive);
    return archive;
  }

  /** `address` is `host/path`. It answers with and without `.git`. */
  repository(address) {
    return new GitRepository(this.#store.path(`${address}.git`), this.#store.env);
  }

  close() {
    this.#server.close().closeAllConnections();
    this.#upstream.close();
    this.#store.remove();
  }

  #add(list, release, key = release.version) {
    const releases = (this.#releases.get(list) ?? new Map()).set(key, release);
    this.#releases.set(list, releases);
    return [...releases.values()];
  }

  #answer(request, response) {
    const path = request.url.split('?')[0];
    this.requests.push(path);
    const route = this.routes.get(path) ?? [404];
    const answer = typeof route === 'function' ? route(request) : route;
    const [status, body = '', headers] = Array.isArray(answer) ? answer : [200, answer];
    const isJson = typeof body === 'object' && !Buffer.isBuffer(body);
    response.writeHead(status, { ...(isJson && { 'content-type': 'application/json' }), ...headers });
    response.end(isJson ? JSON.stringify(body) : body);
  }
}
