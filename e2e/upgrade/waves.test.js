// A provider rolls out in three waves, and after each the real tool accepts every root's lock as it is.
import { chmodSync } from 'node:fs';
import { startHost, workspace } from '../../packages/pinner-core/test/upgrade/support';
import { PLATFORM } from '../support/terraform-registry';
import { tool, TOOLS } from '../support/tools';

const ROOTS = ['dev', 'stage', 'prod/east', 'prod/west'];

const REQUIREMENTS = `terraform {
  required_providers {
    moss = { source = "fernlab/moss", version = "~> 1.0" }
    fern = { source = "fernlab/fern", version = "~> 1.0" }
  }
}
`;

test.each([
  ['tofu', 'registry.opentofu.org'],
  ['terraform', 'registry.terraform.io'],
])('%s', async (command, registry) => {
  const repo = workspace(await startHost(), {
    '.gitignore': '.terraform\n',
    'pinner.toml': `[terraform]\nregistry = "${registry}"\n[update]\nwaves = [["dev"], ["stage"], ["prod/**"]]\n`,
    ...Object.fromEntries([...ROOTS, 'prod/new'].map((root) => [`${root}/main.tf`, REQUIREMENTS])),
  });
  repo.write({
    '~/tools.tfrc': `provider_installation {\n  filesystem_mirror { path = "${repo.path('~/mirror')}" }\n}\n`,
  });
  Object.assign(repo.env, {
    TF_CLI_CONFIG_FILE: repo.path('~/tools.tfrc'),
    CHECKPOINT_DISABLE: '1',
    PATH: `${TOOLS}/conda/bin:${repo.env.PATH}`,
  });
  function publish(version) {
    for (const name of ['moss', 'fern']) {
      const path = `~/mirror/${registry}/fernlab/${name}/${version}/${PLATFORM.os}_${PLATFORM.arch}/terraform-provider-${name}_v${version}`;
      repo.write({ [path]: `#!/bin/sh\n# ${version}\n` });
      chmodSync(repo.path(path), 0o755);
    }
  }
  const init = (...args) =>
    Promise.all(ROOTS.map((cwd) => repo.succeed(tool(command), ['init', '-no-color', ...args], { cwd })));
  const locked = () =>
    ROOTS.map((root) =>
      repo
        .read(`${root}/.terraform.lock.hcl`)
        .match(/(?<=version += ")[\d.]+/g)
        .join(' '),
    );
  publish('1.0.0');
  await init();
  await repo.expectRun(0, 'pin');
  repo.commit();
  publish('1.1.0');

  for (const moved of [1, 2, 4]) {
    expect(await repo.expectRun(0, 'pin --update fernlab/moss --next-wave')).toContain(
      'the root prod/new has no .terraform.lock.hcl',
    );
    expect(locked()).toEqual(ROOTS.map((_, index) => `1.0.0 ${index < moved ? '1.1.0' : '1.0.0'}`));
    await init('-lockfile=readonly');
    await repo.expectRun(0, 'check');
    repo.commit();
    publish('1.2.0');
  }
  expect(repo.read('prod/new/main.tf')).not.toContain('1.1.0');
});
