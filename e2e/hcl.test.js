// The real tofu confirms the samples that the unit tests of the HCL scanner use.
import { CLI_CONFIGURATION, MALFORMED, WELL_FORMED } from '../packages/pinner-core/test/support/hcl-samples';
import { scratch } from '../testing/jest.mjs';
import { tool } from './support/tools';

const tofu = (args, { input, configuration = '' }) => {
  const repo = scratch({ tofurc: configuration });
  const env = { CHECKPOINT_DISABLE: '1', TF_CLI_CONFIG_FILE: repo.path('tofurc') };
  return repo.run(tool('tofu'), args, { input, env });
};

const format = (input) => tofu(['fmt', '-no-color', '-'], { input });

test.each(MALFORMED)('tofu rejects %s', async (_, text) => {
  expect(await format(text)).toMatchObject({ code: 2, stderr: expect.stringContaining('on <stdin> line') });
});

test.each(WELL_FORMED)('tofu accepts %j', async (text) => {
  expect(await format(text)).toMatchObject({ code: 0, stderr: '' });
});

test('tofu accepts the looser syntax in its CLI configuration, and not in a module', async () => {
  expect((await tofu(['version'], { configuration: CLI_CONFIGURATION })).output).not.toContain('Error');
  expect((await tofu(['version'], { configuration: 'credentials {' })).output).toContain('Error');
  expect(await format(CLI_CONFIGURATION)).toMatchObject({ code: 2 });
});
