import fc from 'fast-check';
import { scratch, upstream } from '../../../../testing/jest.mjs';
import { seeded } from '../../../../testing/seeded.mjs';
import { check, pin } from '../../src';

const NAMES = ['fern-a', 'fern-b', '@fernlab/c'];
/** What each specifier becomes from the registry, and from a lock that holds 1.2.0. */
const PINS = {
  '^1.0.0': ['1.5.0', '1.2.0'],
  '>=1 <1.3': ['1.2.0', '1.2.0'],
  latest: ['1.5.0', '1.2.0'],
  '*': ['1.5.0', '1.2.0'],
  'npm:fern-a@1.x': ['npm:fern-a@1.5.0', 'npm:fern-a@1.2.0'],
  'v1.2.0': ['v1.2.0', 'v1.2.0'],
};

const dependencies = fc.uniqueArray(
  fc.record({
    name: fc.constantFrom(...NAMES),
    spec: fc.constantFrom(...Object.keys(PINS)),
    section: fc.constantFrom('dependencies', 'devDependencies', 'optionalDependencies'),
  }),
  { selector: ({ name }) => name, minLength: 1 },
);
const styles = fc.record({
  indent: fc.constantFrom('', '  ', '\t'),
  newline: fc.constantFrom('\n', '\r\n'),
  mark: fc.constantFrom('', '\ufeff'),
  end: fc.constantFrom('', '\n'),
});

function sections(list, valueOf = ({ spec }) => spec) {
  const result = {};
  for (const each of list) (result[each.section] ??= {})[each.name] = valueOf(each);
  return result;
}

const pnpmSection = ([section, entries]) =>
  `    ${section}:\n` +
  Object.entries(entries)
    .map(
      ([name, spec]) =>
        `      '${name}':\n        specifier: ${/^\w/.test(spec) ? spec : `'${spec}'`}\n        version: 1.2.0\n`,
    )
    .join('');

const yarnHeader = ({ name, spec }) =>
  /^[a-z][^: ]*$/.test(`${name}@${spec}`) ? `${name}@${spec}` : `"${name}@${spec}"`;

const LOCKS = {
  none: undefined,
  'package-lock.json': (list) => {
    const installed = list.map(({ name }) => [`node_modules/${name}`, { version: '1.2.0' }]);
    return JSON.stringify(
      { lockfileVersion: 3, packages: { '': sections(list), ...Object.fromEntries(installed) } },
      null,
      2,
    );
  },
  'pnpm-lock.yaml': (list) =>
    `lockfileVersion: '9.0'\nimporters:\n  .:\n${Object.entries(sections(list)).map(pnpmSection).join('')}`.trimEnd(),
  'yarn.lock': (list) => list.map((each) => `${yarnHeader(each)}:\n  version "1.2.0"`).join('\n\n'),
};

function filesOf(list, lock, { indent, newline, mark, end }) {
  const saved = (text) => mark + (text + end).replaceAll('\n', newline);
  const manifest = { description: 'fern-a ^1.0.0 é', ...sections(list), peerDependencies: { 'fern-a': '^1.0.0' } };
  return {
    'a b/package.json': saved(JSON.stringify(manifest, null, indent)),
    ...(LOCKS[lock] && { [`a b/${lock}`]: saved(LOCKS[lock](list)) }),
  };
}

test('pin changes only the pins, a second pin changes nothing, and check passes', async () => {
  const { env } = await upstream(...NAMES.map((name) => `npm ${name} 1.2.0 1.5.0 2.0.0 latest=1.5.0`));
  await fc.assert(
    fc.asyncProperty(dependencies, fc.constantFrom(...Object.keys(LOCKS)), styles, async (list, lock, style) => {
      const repo = scratch(filesOf(list, lock, style), env);
      const options = { path: repo.root, env: repo.env };
      await pin(options);

      const pinned = list.map((each) => ({ ...each, spec: PINS[each.spec][lock === 'none' ? 0 : 1] }));
      expect(repo.snapshot()).toEqual({ ...filesOf(pinned, lock, style), 'pinner.lock.json': expect.any(String) });
      expect((await check(options)).findings).toEqual([]);
      expect((await pin({ ...options, offline: true })).changes).toEqual([]);
    }),
    seeded(60),
  );
});
