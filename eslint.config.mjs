import { readdirSync } from 'node:fs';
import js from '@eslint/js';
import { defineConfig, globalIgnores } from 'eslint/config';
import { createNodeResolver, importX } from 'eslint-plugin-import-x';
import globals from 'globals';
import typescript from 'typescript-eslint';

const ROOT = import.meta.dirname;
const CORE = 'packages/pinner-core/src';

/** The folders of the core, lowest first. A folder may import only those before it. */
const LAYERS = [
  'util',
  'model',
  'versioning',
  'syntax',
  'targets',
  'image-builds',
  'ecosystems',
  'host',
  'registries',
  'workspace',
  'attestation',
  'lock',
  'policy',
  'engine/scan',
  'engine/findings',
  'engine/enforce',
  'engine/resolve',
  'engine/write',
  'engine/prove',
  'commands',
  'report',
  'task-runners',
  'cli',
];

/** The layers below `host` do no I/O. */
const PURE_LAYERS = LAYERS.slice(0, LAYERS.indexOf('host'));

const inCore = (path) => `${CORE}/${path}`;

const listFolders = (path) =>
  readdirSync(`${ROOT}/${inCore(path)}`, { withFileTypes: true })
    .filter((entry) => entry.isDirectory())
    .map(({ name }) => name);

const unlisted = [...listFolders('.'), ...listFolders('engine').map((name) => `engine/${name}`)].filter(
  (folder) => ![...LAYERS, 'engine', 'generated'].includes(folder),
);
if (unlisted.length > 0) throw new Error(`Add ${unlisted.join(', ')} to LAYERS in eslint.config.mjs.`);

const importZones = [
  ...LAYERS.map((layer, index) => ({
    target: inCore(layer),
    from: [...LAYERS.slice(index + 1), 'index.ts'].map(inCore),
    message: `${layer}/ may import only the layers before it: see LAYERS in eslint.config.mjs.`,
  })),
  {
    target: LAYERS.slice(LAYERS.indexOf('ecosystems') + 1).map(inCore),
    from: inCore('ecosystems'),
    except: ['index.ts'],
    message: 'Only ecosystems/index.ts names an ecosystem.',
  },
  ...listFolders('ecosystems').map((name) => ({
    target: inCore(`ecosystems/${name}`),
    from: inCore('ecosystems'),
    except: [...new Set([name, 'shared'])],
    message: 'An ecosystem may not import another. Move the common code to ecosystems/shared/ or targets/.',
  })),
  { target: PURE_LAYERS.map(inCore), from: 'node_modules/undici', message: 'I/O belongs in host/.' },
];

export default defineConfig(
  globalIgnores(['**/dist/', '**/generated/', '.nx/', '.tools/', 'fixtures/']),
  js.configs.recommended,
  { languageOptions: { globals: globals.node }, rules: { eqeqeq: 'error', 'prefer-const': 'error' } },
  { files: ['**/test/**', 'e2e/**', 'testing/jest.mjs'], languageOptions: { globals: globals.jest } },
  {
    files: ['**/*.ts'],
    extends: [typescript.configs.recommendedTypeChecked, typescript.configs.strict],
    languageOptions: { parserOptions: { project: './tsconfig.json', tsconfigRootDir: ROOT } },
    rules: {
      '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }],
      '@typescript-eslint/consistent-type-imports': ['error', { fixStyle: 'inline-type-imports' }],
      '@typescript-eslint/no-unused-vars': ['error', { ignoreRestSiblings: true, argsIgnorePattern: '^_' }],
    },
  },
  {
    files: ['packages/nx-pinner/src/**/*.ts'],
    rules: {
      '@typescript-eslint/no-restricted-imports': [
        'error',
        { name: '@nx/devkit', allowTypeImports: true, message: 'Import values from generators/nx-devkit.ts.' },
      ],
    },
  },
  // Both rules see `import()` as well as `import` and `export … from`.
  {
    files: [inCore('**/*.ts')],
    plugins: { 'import-x': importX },
    settings: { 'import-x/resolver-next': [createNodeResolver({ extensions: ['.ts', '.js', '.json'] })] },
    rules: { 'import-x/no-restricted-paths': ['error', { basePath: ROOT, zones: importZones }] },
  },
  {
    files: PURE_LAYERS.map((layer) => inCore(`${layer}/**/*.ts`)),
    rules: { 'import-x/no-nodejs-modules': ['error', { allow: ['node:path', 'node:crypto', 'node:util'] }] },
  },
);
