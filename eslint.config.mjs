import js from '@eslint/js';
import { defineConfig, globalIgnores } from 'eslint/config';
import globals from 'globals';
import typescript from 'typescript-eslint';

const core = (...folders) => folders.map((folder) => `packages/pinner-core/src/${folder}/**/*.ts`);
const forbid = (...patterns) => ({ 'no-restricted-imports': ['error', { patterns }] });
const layers = (names, message) => ({ regex: `^(\\.\\./)+(${names.join('|')})(/|$)`, message });

const NO_IO = { regex: '^(node:(?!path$|crypto$|util$)|undici$)', message: 'I/O belongs in host/.' };
const OUTER = ['host', 'registries', 'workspace', 'engine', 'lock', 'policy', 'report', 'cli'];
const ONE_ECOSYSTEM = { regex: '^(\\.\\./)+ecosystems/', message: 'Only ecosystems/index.ts names an ecosystem.' };

export default defineConfig(
  globalIgnores(['**/dist/', '**/generated/', '.nx/', '.tools/', 'fixtures/']),
  js.configs.recommended,
  { languageOptions: { globals: globals.node }, rules: { eqeqeq: 'error', 'prefer-const': 'error' } },
  { files: ['**/test/**', 'e2e/**', 'testing/jest.mjs'], languageOptions: { globals: globals.jest } },
  {
    files: ['**/*.ts'],
    extends: [typescript.configs.recommendedTypeChecked, typescript.configs.strict],
    languageOptions: { parserOptions: { project: './tsconfig.json', tsconfigRootDir: import.meta.dirname } },
    rules: {
      '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }],
      '@typescript-eslint/consistent-type-imports': ['error', { fixStyle: 'inline-type-imports' }],
      '@typescript-eslint/no-unused-vars': ['error', { ignoreRestSiblings: true, argsIgnorePattern: '^_' }],
    },
  },
  {
    files: core('engine', 'lock', 'policy', 'report', 'workspace', 'cli', 'registries', 'host'),
    rules: forbid(ONE_ECOSYSTEM),
  },
  {
    files: core('model', 'syntax', 'versioning', 'ecosystems'),
    rules: forbid(NO_IO, layers(OUTER, 'This layer is pure: it reaches the world through model/ports.')),
  },
);
