// What the engine does for any ecosystem, even one that is wrong on purpose.
import { scratch } from '../../../../testing/jest.mjs';
import { pin, PinnerError } from '../../src';
import { Network } from '../../src/engine/resolve/network';
import { Resolver } from '../../src/engine/resolve/resolver';
import { scanWithLocks } from '../../src/engine/scan/scan-with-locks';
import { openSession } from '../../src/engine/scan/session';
import { toy } from '../support/toy-ecosystem';

jest.mock('../../src/ecosystems', () => ({
  ...jest.requireActual('../../src/ecosystems'),
  ECOSYSTEMS: [require('../support/toy-ecosystem').toy],
}));

const TEXT = 'fern = *\nmoss = 2.0\n';

function setUp(overrides, files = { 'deps.toy': TEXT }) {
  toy.overrides = overrides;
  const repo = scratch(files);
  return { repo, options: { path: repo.root, env: repo.env } };
}

/** A `rewrite` that replaces the whole file. */
const writing = (text) => ({ rewrite: () => ({ edits: [{ path: 'deps.toy', start: 0, end: TEXT.length, text }] }) });

test('a correct ecosystem passes the proof', async () => {
  const { repo, options } = setUp({});
  await pin(options);
  expect(repo.read('deps.toy')).toBe('fern = 1.0\nmoss = 2.0\n');
  expect(JSON.parse(repo.read('pinner.lock.json')).entries.map(({ pinned }) => pinned)).toEqual(['1.0', '2.0']);
});

test.each([
  ['makes no edit', { rewrite: () => ({ edits: [] }) }, 'it would still float after pinning'],
  ['writes another version', writing('fern = 1.1\nmoss = 2.0\n'), 'the edited file would not hold 1.0'],
  ['removes the reference', writing('moss = 2.0\n'), 'the edited file would not hold 1.0'],
  ['renames the reference', writing('frond = 1.0\nmoss = 2.0\n'), 'the edited file would not hold 1.0'],
  ['pins the wrong line', writing('fern = *\nmoss = 1.0\n'), 'it would still float after pinning'],
  ['makes another reference float', writing('fern = 1.0\nmoss = *\n'), 'it would still float after pinning'],
  ['changes another pin', writing('fern = 1.0\nmoss = 2.1\n'), 'the edited file would not hold 2.0'],
  ['removes another pin', writing('fern = 1.0\n'), 'the edited file would not hold 2.0'],
  ['breaks the syntax', writing('fern 1.0\nmoss = 2.0\n'), 'pinning would break this file: cannot read "fern 1.0"'],
  ['breaks another reference', writing('fern = 1.0\nmoss = ?\n'), 'pinning would break this file: no version'],
  [
    'makes edits that overlap',
    { rewrite: () => ({ edits: [0, 5].map((start) => ({ path: 'deps.toy', start, end: 8, text: '1.0' })) }) },
    'two references share this text',
  ],
  ['undoes its edit afterwards', { afterRewrite: async ({ write }) => write('deps.toy', TEXT) }, 'would still float'],
  [
    'adds a floating reference in a new file',
    { afterRewrite: async ({ write }) => write('new/deps.toy', 'ivy = *\n') },
    'it would still float after pinning',
  ],
  [
    'fails after it has drafted a native lock',
    {
      async afterRewrite({ write }) {
        write('toy.lock', 'half');
        throw new PinnerError({ code: 'lock', message: 'the native lock cannot be renewed' });
      },
    },
    'the native lock cannot be renewed',
  ],
])('nothing is written if an ecosystem %s', async (_, overrides, message) => {
  const { repo, options } = setUp(overrides);
  await expect(pin(options)).rejects.toMatchObject({ name: 'PinnerError', message: expect.stringContaining(message) });
  expect(repo.snapshot()).toEqual({ 'deps.toy': TEXT });
});

test('each reference has an outcome, even if another fails', async () => {
  const { options } = setUp({}, { 'deps.toy': 'fern = *\nmissing = *\nmoss = 2.0\n' });
  const session = await openSession(options);
  const scanned = await scanWithLocks(session);
  const limits = {
    selected: new Set(scanned.scan.references.map(({ id }) => id)),
    refused: new Set(),
    goals: new Map(),
  };
  const outcomes = await Network.use(session, options, (network) =>
    new Resolver(session, scanned, network, options, limits).resolveAll(),
  );
  expect(outcomes.map(({ located, decision, problems }) => [located.id, decision?.pin.value, problems])).toEqual([
    ['toy:deps.toy:fern:1', '1.0', []],
    ['toy:deps.toy:missing:1', undefined, [expect.objectContaining({ message: 'there is no such package', line: 2 })]],
    ['toy:deps.toy:moss:1', '2.0', []],
  ]);
});

test('a reader is given the configuration', async () => {
  const extract = jest.fn(() => []);
  const { options } = setUp({ extract }, { 'deps.toy': TEXT, 'pinner.toml': '[pinning]\nstrict = true\n' });
  await pin(options);
  expect(extract.mock.calls[0][1].pinning.strict).toBe(true);
});
