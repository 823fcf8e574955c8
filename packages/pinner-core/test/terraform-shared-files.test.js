// Terraform roots that share files through symbolic links, which a .cases file cannot describe.
import { symlinkSync } from 'node:fs';
import { posix } from 'node:path';
import { scratch } from '../../../testing/jest.mjs';
import { audit, check, pin } from '../src';

const PET = 'resource "random_pet" "a" {}\n';
const HOOK = 'resource "null_resource" "b" {}\n';
const SETTINGS = 'terraform {\n  required_version = ">= 1.5"\n}\n';

const requiring = (...entries) =>
  `terraform {\n  required_providers {\n${entries.map((entry) => `    ${entry}\n`).join('')}  }\n}\n`;
const declared = (name, version) =>
  `${name} = {\n      source  = "hashicorp/${name}"\n      version = "${version}"\n    }`;
const locking = (name, version) =>
  `provider "registry.terraform.io/hashicorp/${name}" {\n  version = "${version}"\n}\n`;

/** `links` maps each link to the file that it leads to. */
function workspace(files, links) {
  const repo = scratch(files, { PINNER_TERRAFORM_RESOLVE_MAP: 'hashicorp/random@*=3.6.0,hashicorp/null@*=3.2.0' });
  for (const [link, target] of Object.entries(links))
    symlinkSync(posix.relative(posix.dirname(link), target), repo.path(link));
  const options = (folder = '.') => ({ path: repo.path(folder), env: repo.env, offline: true });
  return Object.assign(repo, { options });
}

async function pinAndCheck(repo) {
  await pin(repo.options());
  expect((await check(repo.options())).findings).toEqual([]);
}

const listReasons = async (repo) =>
  (await audit(repo.options())).references.filter(({ status }) => status === 'unpinnable').map(({ reason }) => reason);

test('a shared file gets no block, since another root may have its own', async () => {
  const repo = workspace(
    { 'a/versions.tf': SETTINGS, 'a/main.tf': PET, 'b/main.tf': requiring('null = "3.2.0"') },
    { 'b/common.tf': 'a/versions.tf' },
  );
  await pinAndCheck(repo);
  expect(repo.read('a/versions.tf')).toBe(SETTINGS);
  expect(repo.read('a/required_providers.tf')).toBe(requiring(declared('random', '3.6.0')));
});

test('a new file has the line endings of the file that needs the provider', async () => {
  const repo = workspace({ 'main.tf': (PET + HOOK).replaceAll('\n', '\r\n') }, {});
  await pinAndCheck(repo);
  const expected = requiring(declared('random', '3.6.0'), declared('null', '3.2.0'));
  expect(repo.read('versions.tf')).toBe(expected.replaceAll('\n', '\r\n'));
});

test.each([
  ['a native lock without it', { 'b/.terraform.lock.hcl': locking('null', '3.2.0') }, 'without this provider'],
  [
    'a lower limit for it',
    { 'b/main.tf': 'module "m" {\n  source = "./m"\n}\n', 'b/m/main.tf': requiring('random = "< 3.6"') },
    'limit the version differently',
  ],
])('a shared block gains no provider if another root has %s', async (_, files, cause) => {
  const versions = requiring('null = "3.2.0"');
  const repo = workspace(
    { 'a/project.json': '{}', 'a/versions.tf': versions, 'a/main.tf': PET, 'b/project.json': '{}', ...files },
    { 'b/versions.tf': 'a/versions.tf' },
  );
  await pinAndCheck(repo);
  expect(repo.read('a/versions.tf')).toBe(versions);
  expect(await listReasons(repo)).toContainEqual(expect.stringContaining(cause));
});

describe('a range in a shared file', () => {
  const files = {
    'a/versions.tf': requiring('random = "~> 3.5"'),
    'b/.terraform.lock.hcl': locking('random', '3.5.0'),
  };
  const links = { 'b/versions.tf': 'a/versions.tf' };

  test('stays if the native locks disagree', async () => {
    const repo = workspace({ ...files, 'a/.terraform.lock.hcl': locking('random', '3.6.0') }, links);
    await pinAndCheck(repo);
    expect(repo.read('a/versions.tf')).toBe(files['a/versions.tf']);
    expect(await listReasons(repo)).toEqual([expect.stringContaining('3.6.0 and 3.5.0'), expect.any(String)]);
  });

  test('follows the native lock of a root outside the run, and is not updated past it', async () => {
    const repo = workspace(files, links);
    await pin(repo.options('a'));
    expect(repo.read('a/versions.tf')).toBe(requiring('random = "3.5.0"'));
    repo.env.PINNER_TERRAFORM_RESOLVE_MAP = '~> 3.5=3.6.0';
    await expect(pin({ ...repo.options('a'), update: true })).rejects.toThrow('outside this run');
  });
});

test('a native lock that a root outside the run shares is not renewed', async () => {
  const files = {
    'a/main.tf': requiring('random = "3.6.0"'),
    'a/.terraform.lock.hcl': locking('random', '3.5.0'),
    'b/main.tf': requiring('random = "3.5.0"'),
  };
  const repo = workspace(files, { 'b/.terraform.lock.hcl': 'a/.terraform.lock.hcl' });
  await expect(pin(repo.options('a'))).rejects.toThrow('b/.terraform.lock.hcl, which is outside this run');
});

describe('a second block in a shared file', () => {
  const [random, hook] = [declared('random', '3.5.0'), declared('null', '3.2.0')];
  const files = {
    'a/main.tf': `${HOOK}\n${requiring(hook)}`,
    'a/common.tf': `${PET}\n${requiring(random)}`,
    'b/x.tf': '',
  };
  const links = { 'b/common.tf': 'a/common.tf' };

  test('moves into a file of each root', async () => {
    const repo = workspace(files, links);
    await pinAndCheck(repo);
    expect(repo.snapshot()).toMatchObject({
      'a/common.tf': PET,
      'a/main.tf': `${HOOK}\n${requiring(hook, random)}`,
      'b/versions.tf': requiring(random),
    });
  });

  test('stays if one of the roots is outside the run', async () => {
    const repo = workspace(files, links);
    await expect(pin(repo.options('a'))).rejects.toThrow('2 required_providers blocks');
  });
});
