// npm's `prepare` script: builds the packages in a clone, also for an install from a git URL.
import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { join } from 'node:path';

const root = join(import.meta.dirname, '..');
const node = (...args) => execFileSync(process.execPath, args, { cwd: root, stdio: 'inherit' });

// pre-commit installs a hook with `npm install --global`. npm passes that flag on to the install that it runs in the
// clone, and so leaves the clone without the build's tools. A global install needs no type declarations either.
const isGlobal = process.env.npm_config_global === 'true' || process.env.npm_config_location === 'global';

if (isGlobal && !existsSync(join(root, 'node_modules/rolldown'))) {
  const local = ['--global=false', '--location=project', '--install-links=false', `--prefix=${root}`];
  node(process.env.npm_execpath, 'ci', ...local, '--include=dev', '--ignore-scripts', '--no-audit', '--no-fund');
}
node('scripts/build.mjs', ...(isGlobal ? ['--no-types', '--if-stale'] : []));
