// Runs the real Renovate with the settings of docs/update-bots.md, on a repository that pinner has pinned.
import { join } from 'node:path';
import { scratch, upstream } from '../testing/jest.mjs';
import { commitOf, digestOf } from '../testing/upstream.mjs';
import { readCodeBlocks } from './support/doc-examples';
import { tool } from './support/tools';

const [, RENOVATE_SETTINGS, DEPENDABOT_SETTINGS] = readCodeBlocks('docs/update-bots.md');

test("Renovate's updates pass the check, and fail it without trust_exact", async () => {
  const registries = await upstream(
    'image reg.example.test/fern/os 9.0',
    'git git.example.test/fernlab/mods @main v1.0.0 v1.1.0',
    'chart charts.example.test/stable/beacon 1.0.0 1.1.0',
  );
  // Renovate knows nothing of pinner's mirrors, so the files name the servers on loopback.
  const { PINNER_MIRRORS, ...env } = registries.env;
  const [images, git, charts] = PINNER_MIRRORS.split(',').map((pair) => pair.split('=')[1]);
  const image = `${new URL(images).host}/fern/os`;
  const dependency = `  - name: beacon\n    repository: ${charts}/stable\n    version: ~1.0.0\n`;
  const repo = scratch(
    {
      'renovate.json': RENOVATE_SETTINGS,
      Dockerfile: `FROM ${image}:9.0\n`,
      'main.tf': `module "dns" {\n  source = "git::${git}/fernlab/mods.git//dns?ref=v1.0.0"\n}\n`,
      'Chart.yaml': `apiVersion: v2\nname: shop\nversion: 1.0.0\ndependencies:\n${dependency}`,
    },
    env,
  );
  for (const args of [['init', '--all'], ['pin']]) expect(await repo.pinner(...args)).toMatchObject({ code: 0 });
  repo.commit();
  await registries.declare('image reg.example.test/fern/os 9.0 9.1');

  const [node, renovate, report] = [
    tool('node24/bin/node'),
    tool('renovate/node_modules/renovate'),
    repo.path('~/report.json'),
  ];
  const flags = ['--platform=local', '--dry-run=lookup', '--report-type=file', `--report-path=${report}`];
  await repo.succeed(node, [join(renovate, 'dist/renovate.js'), ...flags], {
    env: {
      RENOVATE_BASE_DIR: repo.path('~/renovate'),
      RENOVATE_CONFIG: JSON.stringify({ hostRules: [{ matchHost: '127.0.0.1', insecureRegistry: true }] }),
    },
  });
  await repo.succeed(node, [join(__dirname, 'support/apply-renovate-updates.mjs'), renovate, report]);

  expect(repo.read('Dockerfile')).toBe(`FROM ${image}:9.1@${digestOf('reg.example.test/fern/os', '9.1')}\n`);
  expect(repo.read('main.tf')).toContain(`ref=${commitOf('git.example.test/fernlab/mods', 'v1.1.0')}" # v1.1.0\n`);
  expect(repo.read('Chart.yaml')).toContain('version: 1.1.0');
  expect(await repo.pinner('check')).toMatchObject({ code: 0 });
  repo.write({ 'pinner.toml': repo.read('pinner.toml').replace('trust_exact = true', '') });
  expect(await repo.pinner('check')).toMatchObject({ code: 1, stdout: expect.stringContaining('3 findings') });
});

test("with Dependabot's settings, edits in the form that it makes pass the check", async () => {
  const { env } = await upstream(
    'image reg.example.test/fern/os 9 10',
    'git github.com/fernlab/setup @main v1.0.0 v2.0.0',
  );
  const workflow = (ref) => `jobs:\n  build:\n    steps:\n      - uses: fernlab/setup@${ref}\n`;
  const repo = scratch(
    {
      '.github/dependabot.yml': DEPENDABOT_SETTINGS,
      '.github/workflows/ci.yml': workflow('v1.0.0'),
      Dockerfile: 'FROM reg.example.test/fern/os:9\n',
    },
    env,
  );
  for (const command of ['init', 'pin']) expect(await repo.pinner(command)).toMatchObject({ code: 0 });
  repo.write({
    '.github/workflows/ci.yml': workflow(`${commitOf('github.com/fernlab/setup', 'v2.0.0')} # v2.0.0`),
    Dockerfile: `FROM reg.example.test/fern/os:10@${digestOf('reg.example.test/fern/os', '10')}\n`,
  });
  expect(await repo.pinner('check')).toMatchObject({ code: 0 });
});
