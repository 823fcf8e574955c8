// A user's repository outside the checkout, into which a package manager really installs the product.
import { execFileSync } from 'node:child_process';
import { cpSync, existsSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { onCleanup, scratch } from '../../testing/jest.mjs';
import { NxScratch } from '../../testing/nx.mjs';
import { CHECKOUT } from '../../testing/workspace.mjs';
import { packageManager } from './package-managers';
import { tool } from './tools';

const inCheckout = (command, ...args) => execFileSync(command, args, { cwd: CHECKOUT, encoding: 'utf8' }).trim();

/** The variables that let npm reach the developer's registry: proxies, certificates, npm's settings and its cache. */
function registryAccess() {
  const inherited = Object.entries(process.env).filter(([name]) =>
    /proxy$|CERT|^npm_config_(registry|\/\/)/i.test(name),
  );
  const settings = ['userconfig', 'globalconfig', 'cache'].map((key) => [
    `npm_config_${key}`,
    inCheckout('npm', 'config', 'get', key),
  ]);
  return { ...Object.fromEntries([...inherited, ...settings]), npm_config_prefer_offline: 'true' };
}

/** The path of a package's tarball, packed from the checkout's build. */
export function pack(name) {
  const { root } = scratch();
  return join(root, inCheckout('npm', 'pack', '--silent', '-w', `packages/${name}`, '--pack-destination', root));
}

/** A repository whose one commit has the checkout's sources as they are now, and nothing built. */
export function sourceRepository() {
  const repo = scratch();
  const paths = inCheckout('git', 'ls-files', '-z', '--cached', '--others', '--exclude-standard').split('\0');
  for (const path of paths.filter((each) => each !== '' && existsSync(join(CHECKOUT, each))))
    cpSync(join(CHECKOUT, path), repo.path(path));
  repo.commit();
  return repo;
}

export class Consumer extends NxScratch {
  constructor(files, { manager, node }) {
    const { command, env } = packageManager(manager);
    // `npm run` puts this repository's commands on the PATH, where they would hide a command that the install lacks.
    const folders = env.PATH.split(delimiter).filter((folder) => !folder.startsWith(join(CHECKOUT, 'node_modules')));
    const PATH = [dirname(tool(`node${node}/bin/node`)), ...folders].join(delimiter);
    super(files, { ...env, PATH, ...registryAccess() });
    this.manager = command;
    onCleanup(() => this.remove());
  }

  link() {}

  add(...specs) {
    return this.succeed(this.manager, ['add', '--save-dev', ...specs]);
  }

  /** Runs a command that the install has put in node_modules/.bin. */
  bin(name, args, options) {
    return this.run(this.path(`node_modules/.bin/${name}`), args, options);
  }

  nx(line, options) {
    return this.bin('nx', line.split(' '), options);
  }
}
