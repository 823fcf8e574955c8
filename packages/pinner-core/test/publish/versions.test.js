import { scratch } from '../../../../testing/jest.mjs';
import { moduleText } from '../../../../testing/platform.mjs';
import { compareInterfaces } from '../../src/ecosystems/terraform/publishing/interface';
import { runJson, setUp, TAGS } from './support';

const variable = (body, name = 'a') => `variable "${name}" {\n${body}\n}\n`;
const output = (name) => `output "${name}" {\n  value = 1\n}\n`;
const toFiles = (files) =>
  Object.entries(typeof files === 'string' ? { 'main.tf': files } : files).map(([path, text]) => ({ path, text }));

test.each([
  ['major removes the output a', output('a'), ''],
  ['major removes the variable a', variable('default = 1'), ''],
  ['major adds the required variable a', '', variable('')],
  ['major makes the variable a required', variable('default = null'), variable('')],
  ['major changes the type of the variable a', variable('type = list(string)'), variable('type = set(string)')],
  ['major changes the type of the variable a', variable(''), variable('type = string')],
  [
    'major changes the type of the variable a',
    variable('type = object({ a = optional(string) })'),
    variable('type = object({ a = string })'),
  ],
  [
    'major changes the type of the variable a',
    variable('type = tuple([string, bool])'),
    variable('type = tuple([bool, string])'),
  ],
  ['major removes the output a', output('a'), { 'main.tf': output('a'), 'main.tofu': '' }],
  ['major removes the output a', output('a'), { 'main.tofu': output('a') }],
  ['minor adds the variable a', '', variable('default = null')],
  ['minor adds the output a', '', { 'x.tf.json': '{ "output": { "a": { "value": 1 } } }' }],
  [
    'minor makes the variable a optional',
    variable(''),
    { 'main.tf': variable(''), 'a_override.tf': variable('default = 1') },
  ],
  ['', variable('default = 1'), { 'other.tf': variable('default = 2\ndescription = "moved"') }],
  ['', variable(''), variable('type = any')],
  ['', variable('type = "list"'), variable('type = "list"')],
  [
    '',
    variable('type = map(object({ a = string, b = optional(number, 1) }))'),
    variable('type = map(object({\r\n  b = optional(number, 2) # how many\r\n  /* c */ a : string\r\n}))'),
  ],
  [
    '',
    variable('type = object({ a = list(string) })'),
    { 'main.tf.json': '{ "variable": { "a": { "type": "object({a=list(string)})" } } }' },
  ],
])('interface change %#: %s', (expected, before, after) => {
  const changes = compareInterfaces(toFiles(before), toFiles(after));
  expect(changes.map(({ bump, reason }) => `${bump} ${reason}`).join()).toBe(expected);
});

test('the version is 1.0.0, and then the larger of the two bumps', async () => {
  const platform = setUp({ 'modules/dns/main.tf': moduleText('dns') }, TAGS);
  expect((await platform.publish()).releases).toMatchObject([{ version: '1.0.0' }, { version: '1.0.0' }]);
  const steps = [
    ['tidy up', '# 1', '1.0.1'],
    ['feat(net): more', '# 2', '1.1.0'],
    ['fix: an output', output('b'), '1.2.0'],
    ['feat: one output fewer', '# 3', '2.0.0'],
    ['refactor(net)!: rename', '# 4', '3.0.0'],
    ['fix: small\n\nBREAKING CHANGE: not so small', '# 5', '4.0.0'],
    ['docs: say what feat: and fix!: mean', '# 6', '4.0.1'],
  ];
  for (const [message, more, version] of steps) {
    platform.commit('feat!: elsewhere', { 'README.md': version });
    platform.commit(message, { 'modules/net/main.tf': moduleText('net', more) });
    expect((await platform.publish()).releases).toMatchObject([
      { module: 'modules/dns', status: 'unchanged' },
      { module: 'modules/net', status: 'published', version },
    ]);
  }
  expect(platform.tags()).toEqual(platform.released());
});

test('a change that was taken back is no release', async () => {
  const platform = setUp({}, TAGS);
  await platform.publish();
  platform.commit('feat: try', { 'modules/net/main.tf': '' });
  platform.commit('revert', { 'modules/net/main.tf': moduleText('net') });
  const before = platform.remote('show-ref');
  expect(await platform.publish()).toMatchObject({ code: 0, releases: [{ status: 'unchanged' }] });
  expect(platform.remote('show-ref')).toBe(before);
});

test('--to takes any version that the interface allows, and never one that exists', async () => {
  const platform = setUp({}, TAGS);
  const to = (version) => platform.publish('net', '--to', version);
  expect(await to('v3.4.0')).toMatchObject({ code: 0, releases: [{ version: '3.4.0' }] });
  expect(await to('3.4.0')).toMatchObject({ code: 0, releases: [{ status: 'unchanged' }] });
  platform.commit('fix: less', { 'modules/net/main.tf': '' });
  for (const [version, cause] of [
    ['3.4.0', 'a version is never overwritten'],
    ['3.5.0', 'too small a bump from modules/net 3.4.0: the change is major, since it removes the variable name'],
    ['4', 'is not a version'],
    ['4.0.0+1', 'is not a version'],
    ['4.0.0-rc.01', 'is not a version'],
  ])
    expect(await to(version)).toMatchObject({ code: 2, stderr: expect.stringContaining(cause) });
  expect(await to('4.0.0-rc.1')).toMatchObject({ code: 0 });
  expect(await to('3.9.0')).toMatchObject({ code: 2, stderr: expect.stringContaining('does not follow') });
  platform.commit('fix: done', { 'modules/net/main.tf': '# done\n' });
  await platform.publish();
  expect(platform.ledger().map(({ version }) => version)).toEqual(['3.4.0', '4.0.0-rc.1', '4.0.0']);
});

describe('history', () => {
  async function releaseTwice() {
    const platform = setUp({}, TAGS);
    await platform.publish();
    platform.commit('feat: two', { 'modules/net/two.tf': '' });
    await platform.publish();
    return platform;
  }

  test('an older commit is not released over a newer one', async () => {
    const platform = await releaseTwice();
    platform.repo.git('reset', '-q', '--hard', 'HEAD~');
    expect(await platform.publish()).toMatchObject({ code: 0, stderr: expect.stringContaining('from a later commit') });
    expect(platform.ledger()).toHaveLength(2);
  });

  test('a branch that lacks the last release is refused, and one that was rebased is not', async () => {
    const platform = await releaseTwice();
    const { repo } = platform;
    repo.git('reset', '-q', '--hard', 'HEAD~');
    repo.write({ 'modules/net/three.tf': '' });
    repo.commit();
    expect(await platform.publish()).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("not in this commit's"),
    });

    repo.git('reset', '-q', '--hard', 'HEAD~');
    for (const name of ['two', 'three']) {
      repo.write({ [`modules/net/${name}.tf`]: '' });
      repo.commit();
    }
    expect(await platform.publish()).toMatchObject({ code: 0, releases: [{ version: '1.1.1' }] });
  });

  test('a shallow clone publishes only if it has every commit since the last release', async () => {
    const platform = setUp({}, TAGS);
    const publishShallow = () => runJson(platform.cloneInto(scratch(), 'main', '--depth=1'), ['publish']);
    expect(await publishShallow()).toMatchObject({ code: 0 });
    platform.commit('feat!: hidden', { 'modules/net/two.tf': '' });
    platform.commit('fix: last', { 'modules/net/three.tf': '' });
    expect(await publishShallow()).toMatchObject({ code: 2, stderr: expect.stringContaining('--unshallow') });
    expect(platform.ledger()).toHaveLength(1);
  });
});
