// `pin` writes all files or none. The tests that inject faults or signals run the built command.
import { spawn } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import fs, { chmodSync, existsSync, lstatSync, statSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { scratch, upstream } from '../../../testing/jest.mjs';
import { PINNER } from '../../../testing/workspace.mjs';
import { check, pin } from '../src';
import { serve } from './support/http';

const moduleJson = (version, padding = '') =>
  `{"//": "${padding}", "module": {"net": {"source": "fernlab/net/aws", "version": "${version}"}}}\n`;
const BEFORE = {
  'main.tf.json': moduleJson('~> 5.1'),
  'app/project.json': '{}',
  'app/main.tf.json': moduleJson('~> 5.1'),
};
const MAP = { PINNER_TERRAFORM_RESOLVE_MAP: '~> 5.1=5.2.0' };

const optionsOf = (repo) => ({ path: repo.root, env: repo.env });
const passes = (repo) =>
  check(optionsOf(repo)).then(
    ({ findings }) => findings.length === 0,
    () => false,
  );

async function expectPinned(repo) {
  const lock = expect.stringContaining('"requested": "~> 5.1"');
  const pinned = { 'main.tf.json': moduleJson('5.2.0'), 'app/main.tf.json': moduleJson('5.2.0') };
  expect(repo.snapshot()).toEqual({ ...BEFORE, ...pinned, 'pinner.lock.json': lock, 'app/pinner.lock.json': lock });
  expect(await passes(repo)).toBe(true);
}

/** Runs `pin` with a fault at its first disk write, then at its second, and so on until a run ends before the fault. */
async function atEveryStep(how, verify) {
  for (let step = 1; ; step++) {
    const repo = scratch(BEFORE, MAP);
    const env = { FAULT: `${how}:${step}`, FAULT_LOG: repo.path('~/fault'), NODE_DISABLE_COMPILE_CACHE: '1' };
    const result = await repo.run(process.execPath, ['-r', join(__dirname, 'support/fault.js'), PINNER, 'pin'], {
      env,
    });
    if (!existsSync(env.FAULT_LOG)) return expect(step).toBeGreaterThan(20);
    for (const name of ['main.tf.json', 'app/main.tf.json'])
      expect([moduleJson('~> 5.1'), moduleJson('5.2.0')]).toContain(repo.read(name));
    await verify(repo, result);
    await pin(optionsOf(repo));
    await expectPinned(repo);
  }
}

test.concurrent('a full disk leaves the tree as it was', () =>
  atEveryStep('full', (repo, { code, stderr }) => {
    expect({ code, stderr }).toEqual({ code: 2, stderr: expect.stringContaining('no space left') });
    expect(repo.snapshot()).toEqual(BEFORE);
  }),
);

test.concurrent.each(['broken', 'SIGKILL'])('after %s no project passes, and the next run fixes the tree', (how) =>
  atEveryStep(how, async (repo, { code }) => {
    expect(code).toBe(how === 'broken' ? 2 : how);
    for (const project of ['.', 'app']) {
      const verdict = check({ ...optionsOf(repo), projects: [project] }).then(
        ({ findings }) => findings,
        (error) => error.problems,
      );
      expect(await verdict).not.toEqual([]);
    }
  }),
);

test.concurrent('SIGINT ends the run with the tree wholly old or wholly new', () =>
  atEveryStep('SIGINT', async (repo, { code }) => {
    expect(code).toBe('SIGINT');
    expect(repo.read('main.tf.json')).toBe(repo.read('app/main.tf.json'));
    expect(await passes(repo)).toBe(repo.read('main.tf.json') === moduleJson('5.2.0'));
  }),
);

test('SIGINT during a lookup ends git too, and leaves no marker', async () => {
  let hungUp;
  const { url } = await serve((request) => {
    hungUp = once(request.socket, 'close');
    child.kill('SIGINT');
  });
  const repo = scratch({ 'main.tf': `module "dns" {\n  source = "git::${url}/dns.git"\n}\n` });
  const child = spawn(process.execPath, [PINNER, 'pin'], { cwd: repo.root, env: repo.env });
  expect(await once(child, 'exit')).toEqual([null, 'SIGINT']);
  expect(existsSync(repo.path('.pinner-run'))).toBe(false);
  await hungUp;
});

test('a write that the system cuts off leaves the tree as it was', async () => {
  const files = { ...BEFORE, 'main.tf.json': moduleJson('~> 5.1', 'x'.repeat(20_000)) };
  const repo = scratch(files, MAP);
  const result = await repo.run('sh', ['-c', 'ulimit -f 8; exec "$0" "$1" pin', process.execPath, PINNER]);
  expect(result).toMatchObject({ code: 2, stderr: expect.stringMatching(/main\.tf\.json.*EFBIG/) });
  expect(repo.snapshot()).toEqual(files);
});

test('a journal that cannot be read is kept, and one that is cut off is dropped', async () => {
  const journal = '.pinner-run/journal.json';
  const hash = createHash('sha256').update(moduleJson('5.2.0')).digest('hex');
  const halfWritten = {
    'main.tf.json': moduleJson('5.2.0'),
    'main.tf.json.pinner-old': moduleJson('~> 5.1'),
    [journal]: JSON.stringify([{ path: 'main.tf.json', hash }]),
  };
  const repo = scratch({ ...BEFORE, ...halfWritten }, MAP);
  const read = fs.readFileSync;
  const spy = jest.spyOn(fs, 'readFileSync').mockImplementation((path, ...rest) => {
    if (path === repo.path(journal)) throw Object.assign(new Error('i/o error'), { code: 'EIO' });
    return read(path, ...rest);
  });
  const refusal = await pin(optionsOf(repo)).catch((error) => error);
  spy.mockRestore();
  expect(refusal).toMatchObject({ problems: [{ path: journal, message: 'cannot be read: i/o error' }] });
  expect(await passes(repo)).toBe(false);
  await pin(optionsOf(repo));
  await expectPinned(repo);

  repo.write({ [journal]: Buffer.from('[{"path": "é').subarray(0, -1) });
  await pin(optionsOf(repo));
  await expectPinned(repo);
});

test('a read-only file stops the whole write, and any other mode is kept', async () => {
  const repo = scratch(BEFORE, MAP);
  chmodSync(repo.path('main.tf.json'), 0o444);
  await expect(pin(optionsOf(repo))).rejects.toMatchObject({
    problems: [{ path: 'main.tf.json', message: 'the file is read-only' }],
  });
  expect(repo.snapshot()).toEqual(BEFORE);
  chmodSync(repo.path('main.tf.json'), 0o750);
  await pin(optionsOf(repo));
  expect(statSync(repo.path('main.tf.json')).mode & 0o777).toBe(0o750);
});

test('a file that is edited during the lookups is not overwritten', async () => {
  const repo = scratch(BEFORE, (await upstream('module registry.terraform.io/fernlab/net/aws 5.2.0')).env);
  const edit = { 'app/main.tf.json': moduleJson('~> 5.1', 'edited') };
  const failure = { path: 'app/main.tf.json', message: expect.stringContaining('was changed') };
  await expect(pin({ ...optionsOf(repo), onProgress: () => repo.write(edit) })).rejects.toMatchObject({
    problems: [failure],
  });
  expect(repo.snapshot()).toEqual({ ...BEFORE, ...edit });
});

test('runs at once take turns', async () => {
  const repo = scratch(BEFORE, MAP);
  const results = await Promise.all(
    [[], [], ['--project-only'], ['--path', 'app']].map((flags) => repo.pinner('pin', ...flags)),
  );
  expect(results.map(({ code }) => code)).toEqual([0, 0, 0, 0]);
  await expectPinned(repo);
});

test('a file that two roots share by a link is edited once, and the link stays', async () => {
  const repo = scratch({ 'a/main.tf.json': moduleJson('~> 5.1'), 'b/project.json': '{}' }, MAP);
  symlinkSync('../a/main.tf.json', repo.path('b/main.tf.json'));
  await pin(optionsOf(repo));
  expect(lstatSync(repo.path('b/main.tf.json')).isSymbolicLink()).toBe(true);
  expect(repo.read('b/main.tf.json')).toBe(moduleJson('5.2.0'));
  expect(await passes(repo)).toBe(true);
});

test('a provider that several roots imply is declared once in the file that they share', async () => {
  const versions = (...more) => ['terraform {', '  required_providers {', ...more, '  }', '}', ''].join('\n');
  const pet = 'resource "random_pet" "name" {}\n';
  const repo = scratch(
    { 'a/versions.tf': versions('    aws = "~> 5.0"'), 'a/main.tf': pet, 'b/main.tf': pet, 'c/main.tf': '' },
    { PINNER_TERRAFORM_RESOLVE_MAP: '~> 5.0=5.1.0,hashicorp/random@*=3.6.3' },
  );
  for (const root of ['b', 'c']) symlinkSync('../a/versions.tf', repo.path(`${root}/versions.tf`));
  expect(await repo.pinner('pin')).toMatchObject({ code: 0, stderr: '' });
  const random = ['    random = {', '      source  = "hashicorp/random"', '      version = "3.6.3"', '    }'];
  expect(repo.read('a/versions.tf')).toBe(versions('    aws = "5.1.0"', ...random));
  expect(await passes(repo)).toBe(true);
});

test('a shared file takes the version of the root that has a native lock', async () => {
  const versions = (version) => `terraform {\n  required_providers {\n    aws = "${version}"\n  }\n}\n`;
  const lock = 'provider "registry.terraform.io/hashicorp/aws" {\n  version = "5.1.0"\n}\n';
  const repo = scratch({ 'shared/versions.tf': versions('~> 5.0'), 'dev/.terraform.lock.hcl': lock });
  symlinkSync('../shared/versions.tf', repo.path('dev/versions.tf'));
  expect(await repo.pinner('pin', '--offline')).toMatchObject({ code: 0, stderr: '' });
  expect(repo.read('shared/versions.tf')).toBe(versions('5.1.0'));
  expect(await passes(repo)).toBe(true);
});

test('nothing is written through a link, or by a journal, outside the workspace', async () => {
  const repo = scratch({ ...BEFORE, '~/target': '', '~/target.pinner-old': 'planted' }, MAP);
  const hash = 'e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855';
  symlinkSync(repo.home, repo.path('out'));
  symlinkSync(repo.path('~/target'), repo.path('pinner.lock.json'));
  repo.write({
    '.pinner-run/journal.json': JSON.stringify(['../home/target', 'out/target'].map((path) => ({ path, hash }))),
  });
  await expect(pin(optionsOf(repo))).rejects.toMatchObject({ problems: [{ path: 'pinner.lock.json' }] });
  expect(repo.read('~/target')).toBe('');
});
