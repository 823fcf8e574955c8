// Random changes to a Turborepo, with `pinner check` as the oracle.
import { existsSync, mkdirSync, renameSync, rmSync } from 'node:fs';
import { dirname } from 'node:path';
import fc from 'fast-check';
import { trustingExact } from '../testing/random-changes.mjs';
import { createLayout, LAYOUT_NAMES, listEdited, OPT_INS, SOURCES } from '../testing/random-layouts.mjs';
import { SEED, seeded } from '../testing/seeded.mjs';
import { call, manifest, stack, turbo, turborepo } from './support/turborepo';

const RUNS = [
  { mode: 'pinned', settings: seeded(8) },
  { mode: 'adopting', settings: seeded(8) },
];

const FOLDERS = ['packages/a', 'packages/b', 'packages/b/nested', 'packages/c', 'infra'];
/** Each module uses a different provider, so that pinning one module's provider does not satisfy the others. */
const PROVIDERS = { 'packages/a/lib': 'tls', 'packages/b/lib': 'time', 'shared/lib': 'null' };
const MODULES = Object.keys(PROVIDERS);
const CONFIGS = ['', 'ignore = ["packages/b"]\n', '[sources]\nproviders = []\n', '[pinning]\nstrict = true\n', SOURCES];
const MAP = [
  'net@~> 5.1=5.1.0',
  'hashicorp/random@~> 3.0=3.6.0',
  ...['random', ...Object.values(PROVIDERS)].map((name) => `hashicorp/${name}@=3.6.0`),
].join(',');
const RANDOM = 'terraform {\n  required_providers {\n    random = "~> 3.0"\n  }\n}\n';

/** Each set of random-layouts.mjs, across two folders that the seed chooses. */
const LAYOUT_FILES = Object.assign(
  {},
  ...LAYOUT_NAMES.map((name, index) => {
    const [folder, other] = [index, index + 1].map((each) => FOLDERS[(Math.abs(SEED) + each) % FOLDERS.length]);
    return createLayout(name, folder, other);
  }),
);
const EDITED_FILES = Object.entries(LAYOUT_FILES).flatMap(([path, text]) =>
  listEdited(text).map((edited) => ({ [path]: edited })),
);

const up = (folder) => '../'.repeat(folder.split('/').length);

function move(repo, from, to) {
  if (!existsSync(repo.path(from))) return;
  mkdirSync(dirname(repo.path(to)), { recursive: true });
  renameSync(repo.path(from), repo.path(to));
}

const remove = (repo, path) => rmSync(repo.path(path), { recursive: true, force: true });

const CHANGES = {
  float: (repo, { folder }) => repo.write({ [`${folder}/main.tf`]: stack('~> 5.1') }),
  drift: (repo, { folder }) => repo.write({ [`${folder}/main.tf`]: stack('5.2.0') }),
  image: (repo, { folder }) => repo.write({ [`${folder}/Dockerfile`]: 'FROM redis:7\n' }),
  comment: (repo, { folder, other }) => repo.write({ [`${folder}/notes.tf`]: `# ${other}\n` }),
  call: (repo, { folder, module }) => repo.write({ [`${folder}/call.tf`]: call(up(folder) + module) }),
  uncall: (repo, { folder }) => remove(repo, `${folder}/call.tf`),
  editModule: (repo, { module }) => repo.write({ [`${module}/versions.tf`]: RANDOM }),
  addResource: (repo, { module }) =>
    repo.write({ [`${module}/more.tf`]: `resource "${PROVIDERS[module]}_thing" "it" {}\n` }),
  moveManifest: (repo, { folder, other }) => move(repo, `${folder}/main.tf`, `${other}/moved.tf`),
  deleteManifest: (repo, { folder }) => remove(repo, `${folder}/main.tf`),
  deleteStored: (repo, { folder, stored }) => remove(repo, `${folder}/pinner.${stored}.json`),
  breakStored: (repo, { folder, stored }) => repo.write({ [`${folder}/pinner.${stored}.json`]: '<<<<<<< ours\n' }),
  addProject: (repo, { folder }) => repo.write({ [`${folder}/project.json`]: '{}\n' }),
  addPackage: (repo, { folder }) =>
    repo.write({ [`${folder}/package.json`]: manifest({ name: folder.replaceAll('/', '-') }) }),
  deleteFolder: (repo, { folder }) => remove(repo, folder),
  configure: (repo, { config }) => repo.write({ 'pinner.toml': config }),
  editLayout: (repo, { edited }) => repo.write(edited),
  deleteFromLayout: (repo, { path }) => remove(repo, path),
};

const change = fc.record({
  // A new resource in a module implies a provider. That fails the calling packages, and not the module's own package.
  kind: fc.oneof(
    { arbitrary: fc.constant('addResource'), weight: 1 },
    { arbitrary: fc.constantFrom('editLayout', 'editLayout', 'deleteFromLayout'), weight: 3 },
    { arbitrary: fc.constantFrom(...Object.keys(CHANGES)), weight: 4 },
  ),
  folder: fc.constantFrom(...FOLDERS),
  other: fc.constantFrom(...FOLDERS),
  module: fc.constantFrom(...MODULES),
  config: fc.constantFrom(...CONFIGS),
  edited: fc.constantFrom(...EDITED_FILES),
  path: fc.constantFrom(...Object.keys(LAYOUT_FILES)),
});

const countOf = (output) => [...output.matchAll(/ (\d+) references?\b/g)].reduce((sum, [, n]) => sum + Number(n), 0);

async function expectSameVerdicts({ mode, settings }) {
  const isAdopting = mode === 'adopting';
  const toConfig = (text) => (isAdopting ? trustingExact(text + OPT_INS) : text + OPT_INS);
  const repo = turborepo(
    {
      ...LAYOUT_FILES,
      'pinner.toml': toConfig(SOURCES),
      'packages/a/package.json': manifest({ name: 'a' }),
      'packages/b/package.json': manifest({ name: 'b' }),
      ...Object.fromEntries(FOLDERS.map((folder) => [`${folder}/main.tf`, stack(isAdopting ? '~> 5.1' : '5.1.0')])),
      ...Object.fromEntries(MODULES.map((folder) => [`${folder}/main.tf`, 'resource "random_id" "id" {}\n'])),
      'packages/a/call.tf': call('../b/lib'),
      'packages/d/package.json': manifest({ name: 'd' }),
      'packages/d/main.tf': MODULES.map((folder, index) => call(`../../${folder}`, `m${index}`)).join(''),
    },
    { PINNER_TERRAFORM_RESOLVE_MAP: MAP, PINNER_DOCKER_RESOLVE_MAP: `redis:7=redis:7@sha256:${'a'.repeat(64)}` },
  );
  const fix = () => (isAdopting ? repo.pinner('init', '--baseline') : repo.pinner('pin', '--offline'));
  await repo.pinner('init');
  expect(await fix()).toMatchObject({ code: 0 });
  repo.commit();
  const history = [];
  const seen = { pass: 0, fail: 0, cached: 0 };

  /** Asserts that exactly one task counts each reference, and that no cached result hides a failure. */
  async function expectSameVerdict(check) {
    const all = await turbo(repo, ['run', 'pin-check']);
    const verdictOf = ({ code, output }) => ({ history, verdict: code === 0 ? countOf(output) : 'fails' });
    expect(verdictOf(all)).toEqual(verdictOf(check));
    seen[check.code === 0 ? 'pass' : 'fail'] += 1;
    seen.cached += all.cached.length;
  }

  await expectSameVerdict(await repo.pinner('check'));
  for (const round of fc.sample(change, { ...settings, unbiased: true })) {
    history.push(JSON.stringify(round));
    CHANGES[round.kind](repo, { ...round, config: toConfig(round.config), stored: isAdopting ? 'baseline' : 'lock' });
    const check = await repo.pinner('check');
    await expectSameVerdict(check);
    if (check.code !== 0) {
      const affected = await turbo(repo, ['run', 'pin-check', '--affected']);
      expect({ history, output: affected.output }).toEqual({
        history,
        output: expect.stringMatching(/Failed: .*pin-check/),
      });

      // The next change starts from a commit that passes, with the cache warm.
      await fix();
      const fixed = await repo.pinner('check');
      if (fixed.code === 0) {
        await expectSameVerdict(fixed);
      } else {
        repo.git('reset', '-q', '--hard');
        repo.git('clean', '-qfd');
      }
    }
    repo.commit();
  }
  expect(Math.min(...Object.values(seen))).toBeGreaterThan(1);
}

test.each(RUNS)(
  `the tasks give the verdict of \`pinner check\`, cached or affected: $mode (seed ${SEED})`,
  expectSameVerdicts,
  1_800_000,
);
