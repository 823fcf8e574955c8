import { readFileSync } from 'node:fs';
import { join, posix } from 'node:path';
import { CHECKOUT } from '../../../testing/workspace.mjs';

const [PLUGIN, CORE] = ['packages/nx-pinner', 'packages/pinner-core'];
const read = (...path) => readFileSync(join(CHECKOUT, ...path), 'utf8');
const [root, plugin, core] = ['.', PLUGIN, CORE].map((folder) => JSON.parse(read(folder, 'package.json')));

test('the root manifest, which an install from a git URL reads, describes the plugin', () => {
  for (const key of [
    'name',
    'version',
    'license',
    'engines',
    'dependencies',
    'peerDependencies',
    'peerDependenciesMeta',
  ])
    expect([key, root[key]]).toEqual([key, plugin[key]]);
  expect(JSON.stringify(root.exports).replaceAll(`${PLUGIN}/`, '')).toBe(JSON.stringify(plugin.exports));
  const paths = ({ bin, main, types, executors, generators, files }) => [
    bin.pinner,
    main,
    types,
    executors,
    generators,
    ...files.map((glob) => glob.replace(/^!/, '')),
  ];
  expect(paths(root).map(posix.normalize)).toEqual(paths(plugin).map((path) => posix.join(PLUGIN, path)));
});

test('the plugin carries the core, and so has its version and depends on all that it does', () => {
  expect(plugin).toMatchObject({ version: core.version, engines: core.engines, dependencies: core.dependencies });
});

test.each([PLUGIN, CORE])('%s ships the licence', (folder) => {
  expect(read(folder, 'LICENSE')).toBe(read('LICENSE'));
});
