// Installs the real tools that the e2e tests drive into .tools/. A step reruns only if its packages change.
import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

const TOOLS = join(import.meta.dirname, '../.tools');

const STEPS = {
  conda: [
    fromCondaForge,
    'opentofu',
    'kubernetes-helm',
    'kustomize',
    'crane',
    'cosign',
    'uv',
    'poetry',
    'mise',
    'actionlint',
    'tflint',
    'terragrunt',
    'helmfile',
    'bun',
    'docker-compose',
    'syft',
  ],
  'pre-commit': [fromCondaForge, 'pre-commit'],
  node20: [fromCondaForge, 'nodejs=20'],
  node24: [fromCondaForge, 'nodejs=24'],
  spdx: [fromCondaForge, 'spdx-tools', 'python=3.13'],
  pdm: [fromCondaForge, 'pdm'],
  debian: [fromDebian, 'docker-registry'],
  chromium: [fromDebianWithLibraries, 'chromium-headless-shell', 'chromium-common', 'fonts-dejavu-core'],
  pnpm: [fromNpm, 'pnpm@10.34.10'],
  'yarn-classic': [fromNpm, 'yarn@1.22.22'],
  'yarn-berry': [fromNpm, '@yarnpkg/cli-dist@4.18.1'],
  'gitlab-ci-local': [fromNpm, 'gitlab-ci-local@4.75.1'],
  renovate: [fromNpm, 'renovate@44.121.2'],
};

/** Installed only when the command line names them. */
const OPTIONAL_STEPS = { 'node-windows': [fromCondaForge, '--platform=win-64', '--no-deps', 'nodejs=22'] };

function run(command, args, cwd) {
  try {
    execFileSync(command, args, { cwd, stdio: ['ignore', 'inherit', 'inherit'] });
  } catch (error) {
    const cause = error.code === 'ENOENT' ? 'is not installed' : 'failed';
    console.error(
      `${command} ${cause}. The real tools need micromamba (https://mamba.readthedocs.io) and Debian's apt-get.`,
    );
    process.exit(1);
  }
}

function fromCondaForge(folder, packages) {
  run('micromamba', [
    'create',
    '--yes',
    '--quiet',
    '--prefix',
    folder,
    '--override-channels',
    '-c',
    'conda-forge',
    ...packages,
  ]);
}

function fromNpm(folder, packages) {
  run('npm', ['install', '--prefix', folder, '--ignore-scripts', '--no-audit', '--no-fund', ...packages]);
}

/** Downloads and unpacks Debian packages. It uses private apt lists, so it needs no root and installs nothing. */
function fromDebian(folder, packages, listMore = () => []) {
  const state = join(folder, 'apt');
  mkdirSync(join(state, 'lists/partial'), { recursive: true });
  const options = [
    '-qq',
    '-o',
    `Dir::State::Lists=${state}/lists`,
    '-o',
    `Dir::Cache=${state}`,
    '-o',
    'APT::Sandbox::User=root',
  ];
  run('apt-get', [...options, 'update'], state);
  run('apt-get', [...options, 'download', ...new Set([...packages, ...listMore(options)])], state);
  for (const name of readdirSync(state).filter((each) => each.endsWith('.deb')))
    run('dpkg-deb', ['-x', name, folder], state);
  rmSync(state, { recursive: true });
}

/** Also unpacks the packages that these depend on, and that the system lacks. */
function fromDebianWithLibraries(folder, packages) {
  fromDebian(folder, packages, (options) => {
    const args = [...options, '--simulate', '--no-install-recommends', 'install', ...packages];
    return execFileSync('apt-get', args, { encoding: 'utf8' }).match(/(?<=^Inst )\S+/gm) ?? [];
  });
}

const named = process.argv.slice(2).map((name) => [name, { ...STEPS, ...OPTIONAL_STEPS }[name]]);
for (const [name, [install, ...packages]] of named.length > 0 ? named : Object.entries(STEPS)) {
  const [folder, stamp] = [join(TOOLS, name), join(TOOLS, `${name}.installed`)];
  if (existsSync(stamp) && readFileSync(stamp, 'utf8') === packages.join(' ')) continue;
  console.log(`Installing ${packages.join(', ')}`);
  mkdirSync(TOOLS, { recursive: true });
  rmSync(folder, { recursive: true, force: true });
  install(folder, packages);
  writeFileSync(stamp, packages.join(' '));
}
