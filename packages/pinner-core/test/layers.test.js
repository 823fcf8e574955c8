// The import rules of eslint.config.mjs, tried on imports that break them.
import { CHECKOUT, run } from '../../../testing/workspace.mjs';

// The layer rules need no type information, so the text is linted without it.
const LINT = `
  import { ESLint } from 'eslint';
  import typescript from 'typescript-eslint';
  const eslint = new ESLint({ overrideConfig: typescript.configs.disableTypeChecked });
  const rules = [];
  for (const [path, text] of JSON.parse(process.argv[1])) {
    const [{ messages }] = await eslint.lintText(text, { filePath: 'packages/pinner-core/src/' + path });
    rules.push(messages.map(({ ruleId }) => ruleId));
  }
  console.log(JSON.stringify(rules));
`;

const [PATHS, NODE] = [['import-x/no-restricted-paths'], ['import-x/no-nodejs-modules']];

const IMPORTS = [
  ['ecosystems/docker/x.ts', 'node:fs', NODE],
  ['ecosystems/docker/x.ts', 'fs/promises', NODE],
  ['targets/x.ts', 'undici', PATHS],
  ['ecosystems/docker/x.ts', '../../host/disk', PATHS],
  ['ecosystems/docker/x.ts', '../helm/chart', PATHS],
  ['ecosystems/shared/x.ts', '../helm/chart', PATHS],
  ['host/x.ts', '../engine/scan/session', PATHS],
  ['engine/scan/x.ts', '../resolve/resolver', PATHS],
  ['engine/scan/x.ts', '../../ecosystems/helm', PATHS],
  ['model/x.ts', '../index', PATHS],
  ['engine/scan/x.ts', '../../ecosystems', []],
  ['engine/write/x.ts', '../resolve/resolver', []],
  ['ecosystems/docker/x.ts', '../shared/yaml-image', []],
  ['host/x.ts', 'node:fs', []],
].flatMap(([path, module, rules]) => [
  [path, `export * from '${module}';`, rules],
  [path, `export const loaded = import('${module}');`, rules],
]);

test('eslint refuses an import from a later layer or another ecosystem, and I/O in a pure layer', async () => {
  const args = ['--input-type=module', '-e', LINT, JSON.stringify(IMPORTS)];
  const { stdout, stderr } = await run(process.execPath, args, { cwd: CHECKOUT });
  expect(stderr).toBe('');
  expect(JSON.parse(stdout).map((rules, index) => IMPORTS[index].with(2, rules))).toEqual(IMPORTS);
});
