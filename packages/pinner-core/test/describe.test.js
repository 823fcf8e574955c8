import { rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import picomatch from 'picomatch';
import {
  applyChanges,
  createFiles,
  changedPaths,
  sampleChanges,
  commitIfFixable,
  INITIAL_FILES,
  MODES,
} from '../../../testing/random-changes.mjs';
import { LAYOUT_NAMES } from '../../../testing/random-layouts.mjs';
import { scratch } from '../../../testing/jest.mjs';
import { rounds, SEED } from '../../../testing/seeded.mjs';
import * as core from '../src';
import { ECOSYSTEMS } from '../src/ecosystems';
import { scanProject } from '../src/commands/check';
import { createSession, openSession } from '../src/engine/scan/session';

const optionsOf = (repo) => ({ path: repo.root, env: repo.env });
const matchers = new Map();

/** Compiles each glob once, since the same ones come back in every round. */
function covers(globs, path) {
  return globs.some((glob) => {
    if (!matchers.has(glob)) matchers.set(glob, picomatch(glob, { dot: true }));
    return matchers.get(glob)(path);
  });
}

const describeOne = async (repo, folder) =>
  (await core.describeProjects(optionsOf(repo))).projects.find((project) => project.folder === folder);

afterEach(() => jest.restoreAllMocks());

/** Each project's check result. Returns undefined if pinner.toml is invalid, which fails every project. */
const verdictsOf = (repo) =>
  core
    .checkProjects(optionsOf(repo))
    .catch((error) => (error instanceof core.PinnerError ? undefined : Promise.reject(error)));

/** The existing files that `check` reads for a project. Each call starts with empty caches, which could hide a read. */
async function filesRead({ workspace, options }, project) {
  const session = createSession(await workspace.withSettings(workspace.settings), options);
  const reads = [...(await scanProject(session, project)).scan.reads];
  return session.workspace.listed.filter((path) => covers(reads, path));
}

/** Every file slows every round, so three workspaces share out the layouts and the changes. */
const ROUNDS = rounds(14);
const WORKSPACES = MODES.flatMap((mode) =>
  [0, 1, 2].map((part) => ({
    mode,
    layouts: LAYOUT_NAMES.filter((_, index) => index % 3 === part),
    history: sampleChanges(3 * ROUNDS).slice(part * ROUNDS, (part + 1) * ROUNDS),
  })),
);

async function expectInputsToCoverChanges({ mode, layouts, history }) {
  const repo = scratch(createFiles(layouts, mode));
  expect(await commitIfFixable(repo, core, mode)).toBe(true);
  // The cache skips files that were written in the last seconds, so the test moves the clock forward.
  const later = Date.now() + 3_600_000;
  jest.spyOn(Date, 'now').mockReturnValue(later);
  const cacheFile = join(repo.folder, 'cache.json');
  let failures = 0;

  for (const [round, changes] of history.entries()) {
    applyChanges(repo, changes, mode);
    const { projects } = await core.describeProjects(optionsOf(repo));
    expect((await core.describeProjects({ ...optionsOf(repo), cacheFile })).projects).toEqual(projects);
    const [verdicts, changed] = [await verdictsOf(repo), changedPaths(repo)];
    const session = verdicts && (await openSession(optionsOf(repo)));
    for (const { folder, inputs, skippable } of projects) {
      const verdict = verdicts?.find(({ project }) => project === folder);
      const place = { round, changes, changed, folder, inputs };
      // An error may end the scan before it has read everything, and a failure is never cached.
      const unlisted =
        verdict?.problems.length === 0 && (await filesRead(session, folder)).filter((path) => !covers(inputs, path));
      expect({ ...place, unlisted: unlisted || [] }).toEqual({ ...place, unlisted: [] });
      if (verdict && verdict.findings.length + verdict.problems.length === 0) continue;
      failures++;
      const reached = !skippable || changed.some((path) => covers(inputs, path));
      expect({ ...place, reached }).toEqual({ ...place, reached: true });
    }
    await commitIfFixable(repo, core, mode);
  }
  expect(failures).toBeGreaterThan(ROUNDS / 5);
}

test.each(WORKSPACES)(
  `a change that fails a project touches its inputs: $mode, $layouts (seed ${SEED})`,
  expectInputsToCoverChanges,
  3_600_000,
);

test("an edit in one project is among no other's inputs", async () => {
  const repo = scratch({ ...INITIAL_FILES, 'apps/b/project.json': '{}', 'apps/b/main.tf': '' });
  await commitIfFixable(repo, core);
  const { projects } = await core.describeProjects(optionsOf(repo));
  const reached = (path) => projects.filter(({ inputs }) => covers(inputs, path)).map(({ folder }) => folder);
  expect(reached('apps/b/main.tf')).toEqual(['apps/b']);
  expect(reached('apps/b/pinner.lock.json')).toEqual(['apps/b']);
  expect(reached('apps/b/src/index.ts')).toEqual([]);
  expect(reached('apps/b/.pinner/attestations/docker/a.json')).toEqual(['apps/b']);
  expect(reached('envs/dev/other.tf')).toEqual(['.']);
  expect(reached('libs/net/new.tf')).toEqual(['apps/a', 'libs/net']);
  // The lock of libs/net records this file as its caller, so the check of libs/net reads it too.
  expect(reached('apps/a/call.tf')).toEqual(['apps/a', 'libs/net']);
  expect(reached('pinner.toml')).toHaveLength(projects.length);
  expect(reached('.gitignore')).toHaveLength(projects.length);
});

test('the keys of [[attest]] are inputs, and attestations that git ignores keep a check from the cache', async () => {
  const repo = scratch({
    'pinner.toml': '[[attest]]\nsources = ["reg.example.test/**"]\nkey = "./keys/cosign.pub"\n',
    'keys/cosign.pub': '',
    'a/project.json': '{}',
    'a/.pinner/attestations/docker/x.json': '{}',
  });
  const described = await describeOne(repo, 'a');
  expect([covers(described.inputs, 'keys/cosign.pub'), described.cacheable]).toEqual([true, true]);
  repo.write({ '.gitignore': '.pinner/\n' });
  expect(await describeOne(repo, 'a')).toMatchObject({ cacheable: false });
});

test('a file that git ignores keeps a check from the cache, and from being skipped only if it is tracked', async () => {
  const repo = scratch({ '.gitignore': 'override.tf\n', 'a/project.json': '{}', 'a/main.tf': '' });
  expect(await describeOne(repo, 'a')).toMatchObject({ cacheable: true, skippable: true });
  repo.write({ 'a/override.tf': '' });
  expect(await describeOne(repo, 'a')).toMatchObject({ cacheable: false, skippable: true });
  repo.git('add', '-f', 'a/override.tf');
  expect(await describeOne(repo, 'a')).toMatchObject({ cacheable: false, skippable: false });
});

test('the cache file spares reading what has not changed, and a damaged one is passed over', async () => {
  const repo = scratch({ 'a/project.json': '{}', 'a/main.tf': 'module "m" {\n  source = "../lib"\n}\n' });
  jest.spyOn(Date, 'now').mockReturnValue(Date.now() + 3_600_000);
  const load = jest.spyOn(
    ECOSYSTEMS.find(({ name }) => name === 'terraform'),
    'load',
  );
  const options = { ...optionsOf(repo), cacheFile: repo.path('~/cache.json') };
  const first = await core.describeProjects(options);
  expect(await core.describeProjects(options)).toEqual(first);
  expect(load).toHaveBeenCalledTimes(1);
  repo.write({ '~/cache.json': '{"key":' });
  expect(await core.describeProjects(options)).toEqual(first);
  expect(load).toHaveBeenCalledTimes(2);
});

test('the cache file notices that the folder above a missing module is gone', async () => {
  const call = 'module "m" {\n  source = "../libs/missing"\n}\n';
  const repo = scratch({ 'a/project.json': '{}', 'a/main.tf': call, 'libs/notes.md': '' });
  jest.spyOn(Date, 'now').mockReturnValue(Date.now() + 3_600_000);
  const options = { ...optionsOf(repo), cacheFile: repo.path('~/cache.json') };
  await core.describeProjects(options);
  rmSync(repo.path('libs'), { recursive: true });
  expect(await core.describeProjects(options)).toEqual(await core.describeProjects(optionsOf(repo)));
});

test('a broken link keeps a check from being skipped, since deleting its target may have failed the check', async () => {
  const repo = scratch({ 'a/project.json': '{}', 'b/main.tf': '' });
  symlinkSync('../b/main.tf', repo.path('a/main.tf'));
  expect(await describeOne(repo, 'a')).toMatchObject({ skippable: true });
  rmSync(repo.path('b/main.tf'));
  expect(await describeOne(repo, 'a')).toMatchObject({ skippable: false });
});
