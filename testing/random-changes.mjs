// Seeded random changes to a small monorepo. Tests use them to show that a task runner fails whenever
// `pinner check` does.
import { existsSync, lstatSync, mkdirSync, renameSync, rmSync, symlinkSync } from 'node:fs';
import { dirname, posix } from 'node:path';
import fc from 'fast-check';
import {
  COMMIT,
  createLayout,
  DIGEST,
  from,
  json,
  LAYOUT_NAMES,
  listEdited,
  OPT_INS,
  SOURCES,
} from './random-layouts.mjs';
import { SEED } from './seeded.mjs';

/** The folders that a change may touch. Some are nested, and some names contain glob characters. */
const FOLDERS = [
  'apps/a',
  'apps/a/infra',
  'apps/a/infra/dns',
  'apps/[id] (x)',
  'libs/net',
  'libs/@s/c++',
  'envs/dev',
  'envs/.prod',
  'tools',
  '.',
];

/** What `pin --offline` needs to fix any floating reference that a change makes. */
export const RESOLVE_MAPS = {
  PINNER_TERRAFORM_RESOLVE_MAP: '~> 5.1=5.9.0,>= 5.0=5.31.0',
  PINNER_DOCKER_RESOLVE_MAP: `alpine:3.20=alpine:3.20@${DIGEST}`,
  PINNER_K8S_RESOLVE_MAP: `alpine:3.20=alpine:3.20@${DIGEST}`,
  PINNER_ACTIONS_RESOLVE_MAP: `fernlab/setup@v1=${COMMIT}`,
  PINNER_NODE_RESOLVE_MAP: '^1.0.0=1.2.0',
};

const moduleCall = (source, version) =>
  `module "m" {\n  source = "${source}"\n${version ? `  version = "${version}"\n` : ''}}\n`;
const provider = (version) =>
  `terraform {\n  required_providers {\n    aws = { source = "hashicorp/aws", version = "${version}" }\n  }\n}\n`;
const pod = (image) =>
  `apiVersion: batch/v1\nkind: Job\nspec:\n  template:\n    spec:\n      containers:\n        - image: ${image}\n`;
const toml = (text, sources = SOURCES) => `${text}\n${sources}\n${OPT_INS}`;

/** Each function returns a file's name and text. It is given the file's folder, and another folder to refer to. */
const MANIFESTS = [
  () => ['main.tf', moduleCall('fernlab/net/aws', '5.9.0')],
  () => ['main.tf', moduleCall('fernlab/net/aws', '~> 5.1')],
  () => ['main.tf', moduleCall('stranger/net/aws', '5.9.0')],
  () => ['main.tf', 'module "m" {\n'],
  () => ['versions.tf', provider('>= 5.0')],
  () => ['versions.tf', provider('>= 5.0')],
  () => ['bucket.tf', 'resource "aws_s3_bucket" "b" {}\n'],
  (folder, other) => ['call.tf', moduleCall(from(folder, other)).replace('"m"', '"call"')],
  (folder, other) => ['call.tf', moduleCall(from(folder, other)).replace('"m"', '"call"')],
  () => ['Dockerfile', 'FROM alpine:3.20\n'],
  () => ['job.yaml', pod('alpine:3.20')],
  () => ['kustomization.yaml', 'resources:\n  - job.yaml\n'],
  (folder, other) => [
    'kustomization.yaml',
    `resources:\n  - ${from(folder, other)}\nimages:\n  - name: alpine\n    digest: ${DIGEST}\n`,
  ],
  () => ['notes.md', 'Notes.\n'],
];

const SETTINGS = [
  toml(''),
  toml('ignore = ["libs/**", "apps/a/infra"]'),
  toml('', ''),
  toml('[k8s]\nkinds = ["Pod"]\n[pinning]\ngit_sources = true'),
  toml('[terraform]\nmodules = ["libs/**"]'),
  toml('[[allow_floating]]\necosystem = "terraform"\nname = "*"'),
  toml('[[allow_floating]]\necosystem = "docker"\nname = "*"\nexpires = 2001-01-01'),
  toml('[pinning]\nstrict = true'),
  'ignore = [',
  '',
];

const pick = (items, number) => items[number % items.length];
const rootManifest = (workspaces) => json({ name: 'repo', private: true, workspaces });

export const INITIAL_FILES = {
  'pinner.toml': toml(''),
  'package.json': rootManifest([]),
  'apps/a/project.json': json({ name: 'a' }),
  'apps/a/call.tf': moduleCall('../../libs/net'),
  'apps/a/infra/main.tf': moduleCall('fernlab/net/aws', '5.9.0'),
  'apps/[id] (x)/project.json': json({ name: 'id' }),
  'apps/[id] (x)/Dockerfile': 'FROM alpine:3.20\n',
  'libs/net/project.json': json({ name: 'net' }),
  'libs/net/versions.tf': provider('>= 5.0'),
  'libs/@s/c++/versions.tf': provider('>= 5.0'),
  'envs/dev/call.tf': moduleCall('../../libs/@s/c++'),
};

const PROJECTS = ['apps/a', 'libs/net', '.', 'apps/[id] (x)'];

/**
 * The two ways in which a team runs pinner. An adopting team has `trust_exact` in every pinner.toml, and puts what
 * floats into the baseline.
 */
export const MODES = ['pinned', 'adopting'];

export const trustingExact = (text) =>
  text.includes('[pinning]')
    ? text.replace('[pinning]', '[pinning]\ntrust_exact = true')
    : `${text}\n[pinning]\ntrust_exact = true\n`;

/** `INITIAL_FILES`, and these sets of random-layouts.mjs, each across two projects that the seed chooses. */
export function createFiles(names = LAYOUT_NAMES, mode = 'pinned') {
  const project = (index) => pick(PROJECTS, Math.abs(SEED) + index);
  const layouts = names.map((name, index) => createLayout(name, project(index), project(index + 1)));
  return Object.assign(
    {},
    INITIAL_FILES,
    ...layouts,
    mode === 'adopting' && { 'pinner.toml': trustingExact(toml('')) },
  );
}

function move(repo, source, target) {
  if (!existsSync(repo.path(source)) || existsSync(repo.path(target)) || `${target}/`.startsWith(`${source}/`)) return;
  mkdirSync(dirname(repo.path(target)), { recursive: true });
  renameSync(repo.path(source), repo.path(target));
}

function write(repo, files) {
  for (const path of Object.keys(files)) rmSync(repo.path(path), { force: true });
  repo.write(files);
}

const remove = (repo, path) => rmSync(repo.path(path), { recursive: true, force: true });
/** The files that a change may move or delete: all except those that Nx needs to start. */
const filesOf = (repo) =>
  repo
    .git('ls-files', '-z')
    .split('\0')
    .filter((path) => path && !/^(nx\.json|package\.json|\.gitignore|foreign\.js)$/.test(path));

/** The kinds of change. `folder` may be the root, and `below` never is. `number` drives any other random choice. */
const CHANGES = {
  writeManifest(repo, { folder, other, number }) {
    const [name, text] = pick(MANIFESTS, number)(folder, other);
    write(repo, { [posix.join(folder, name)]: text });
  },
  writeLayout: (repo, { folder, other, number }) =>
    write(repo, createLayout(pick(LAYOUT_NAMES, number), folder, other)),
  editFile(repo, { number }) {
    const edits = filesOf(repo)
      .filter((path) => !/(^|\/)(pinner\.\w+|pinner\.\w+\.json|(project|package)\.json|\.\w+ignore)$/.test(path))
      .filter((path) => lstatSync(repo.path(path), { throwIfNoEntry: false })?.isFile())
      .flatMap((path) => listEdited(repo.read(path)).map((text) => ({ [path]: text })));
    write(repo, pick(edits, number) ?? {});
  },
  deleteFile: (repo, { number }) => remove(repo, pick(filesOf(repo), number) ?? 'nothing'),
  deleteFolder: (repo, { below }) => remove(repo, below),
  moveFolder: (repo, { below, other }) => move(repo, below, other),
  moveFile(repo, { folder, number }) {
    const path = pick(filesOf(repo), number);
    if (path) move(repo, path, posix.join(folder, posix.basename(path)));
  },
  addProject: (repo, { folder, number }) =>
    write(repo, { [posix.join(folder, 'project.json')]: json({ name: `p${number}` }) }),
  // Another Nx plugin turns a folder with this file into an Nx project. pinner does not treat it as a project.
  addForeignProject: (repo, { below }) => write(repo, { [`${below}/foreign.txt`]: '' }),
  addPackage: (repo, { below, number }) =>
    write(repo, { [`${below}/package.json`]: json({ name: `m${number}`, dependencies: { fern: '^1.0.0' } }) }),
  setMembers: (repo, { number }) =>
    write(repo, { 'package.json': rootManifest(pick([[], ['apps/*'], ['envs/*', 'tools', 'libs/**']], number)) }),
  writeLock: (repo, { folder, number }) =>
    write(repo, {
      [posix.join(folder, 'pinner.lock.json')]:
        number % 4
          ? json({ version: 1, generated_at: '2024-01-01T00:00:00Z', pinner_version: '0.1.0', entries: [] })
          : '{',
    }),
  writeSettings: (repo, { number }) => write(repo, { 'pinner.toml': pick(SETTINGS, number) }),
  hideFromNx: (repo, { below, number }) =>
    write(repo, { '.nxignore': pick([`${below.replace(/[[\]]/g, '?')}/\n`, 'versions.tf\n', ''], number) }),
  hideFromGit: (repo, { below, number }) =>
    write(repo, { [`${below}/.gitignore`]: pick(['main.tf\n', 'versions.tf\n', ''], number) }),
  linkFile(repo, { folder, other }) {
    const link = repo.path(posix.join(folder, 'linked.tf'));
    if (lstatSync(link, { throwIfNoEntry: false })) return;
    mkdirSync(dirname(link), { recursive: true });
    symlinkSync(posix.join(from(folder, other), 'main.tf'), link);
  },
};

const listBaselines = (repo) => filesOf(repo).filter((path) => path.endsWith('pinner.baseline.json'));

/** An adopting team makes these changes in place of those with the same names. */
const ADOPTING_CHANGES = {
  writeSettings: (repo, { number }) => write(repo, { 'pinner.toml': trustingExact(pick(SETTINGS, number)) }),
  writeLock(repo, { number }) {
    const path = pick(listBaselines(repo), number);
    if (path) write(repo, { [path]: number % 4 ? json({ version: 1, entries: [] }) : '{' });
  },
  deleteFile: (repo, { number }) =>
    remove(repo, pick(number % 2 ? listBaselines(repo) : filesOf(repo), number >> 1) ?? 'nothing'),
};

const WEIGHTS = {
  writeManifest: 8,
  editFile: 8,
  writeLayout: 2,
  deleteFile: 3,
  addProject: 2,
  writeSettings: 2,
  moveFolder: 2,
};

const change = fc.record({
  kind: fc.constantFrom(...Object.keys(CHANGES).flatMap((kind) => Array(WEIGHTS[kind] ?? 1).fill(kind))),
  folder: fc.constantFrom(...FOLDERS),
  below: fc.constantFrom(...FOLDERS.slice(0, -1)),
  other: fc.constantFrom(...FOLDERS),
  number: fc.integer({ min: 0, max: 1e9 }),
});

/** For each round, the one or two changes that it makes. */
export const sampleChanges = (count) =>
  fc.sample(fc.array(change, { minLength: 1, maxLength: 2 }), { seed: SEED, numRuns: count, unbiased: true });

export function applyChanges(repo, changes, mode = 'pinned') {
  const kinds = { ...CHANGES, ...(mode === 'adopting' && ADOPTING_CHANGES) };
  for (const each of changes) kinds[each.kind](repo, each);
  stage(repo);
}

/** Stages every file, even one that a .gitignore lists, because `git diff` reports only tracked files. */
const stage = (repo) => repo.git('add', '-Af', '--', '.', ':!node_modules', ':!.nx');

export function revert(repo) {
  repo.git('reset', '-q', '--hard');
  repo.git('clean', '-qfdx', '-e', 'node_modules', '-e', '.nx');
}

/**
 * Commits the tree if `pin` or a baseline can make it pass, and otherwise goes back to the last commit. Returns whether it committed.
 * `core` is pinner's API.
 */
export async function commitIfFixable(repo, core, mode = 'pinned') {
  const options = { path: repo.root, env: { ...repo.env, ...RESOLVE_MAPS }, offline: true };
  const fix = () => (mode === 'adopting' ? core.init({ ...options, baseline: true }) : core.pin(options));
  const passes = async () => (await fix()).findings.length === 0 && (await core.check(options)).findings.length === 0;
  const fixed = await passes().catch((error) => (error instanceof core.PinnerError ? false : Promise.reject(error)));
  if (fixed) {
    stage(repo);
    repo.commit();
  }
  revert(repo);
  return fixed;
}

/** The paths that differ from the last commit. */
export const changedPaths = (repo) =>
  repo.git('diff', '-z', '--name-only', '--no-renames', 'HEAD').split('\0').filter(Boolean);
