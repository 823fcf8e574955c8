// Builds the packages.
//   --no-types  leaves out the type declarations, which take most of the time
//   --if-stale  does nothing if the last build is still up to date
import { execFileSync } from 'node:child_process';
import { cpSync, readFileSync, rmSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { build } from 'rolldown';
import { hashInputs, isUpToDate, writeStamp } from './build-stamp.mjs';
import { compileSchemas } from './compile-schemas.mjs';
import { writeNotices } from './notices.mjs';

const root = join(import.meta.dirname, '..');
const core = join(root, 'packages/pinner-core');

function tsc(...args) {
  execFileSync(process.execPath, [createRequire(import.meta.url).resolve('typescript/bin/tsc'), ...args], {
    stdio: 'inherit',
  });
}

const stamp = { inputs: hashInputs(), types: !process.argv.includes('--no-types') };
if (process.argv.includes('--if-stale') && isUpToDate(stamp)) process.exit(0);

compileSchemas(join(root, 'schemas'), join(core, 'src/generated'));
rmSync(join(core, 'dist'), { recursive: true, force: true });

// Each `import()` becomes a chunk of its own, so a run loads only the parsers and clients that it uses.
const bundle = await build({
  cwd: core,
  input: { index: 'src/index.ts', cli: 'src/cli/main.ts', turbo: 'src/task-runners/turbo/generator.ts' },
  platform: 'node',
  external: Object.keys(JSON.parse(readFileSync(join(core, 'package.json'), 'utf8')).dependencies),
  // The UMD build of jsonc-parser hides its imports from a bundler.
  resolve: { mainFields: ['module', 'main'] },
  output: {
    dir: join(core, 'dist'),
    format: 'cjs',
    strict: true,
    chunkFileNames: 'chunks/[name].js',
    dynamicImportInCjs: false,
  },
});
writeNotices(bundle, join(core, 'dist/THIRD-PARTY-NOTICES.txt'));
cpSync(join(root, 'schemas'), join(core, 'dist/schemas'), { recursive: true });

const plugin = join(root, 'packages/nx-pinner');
rmSync(join(plugin, 'dist'), { recursive: true, force: true });

// The plugin carries its own copy of the core, so that one tarball or one git URL is a whole install.
cpSync(join(core, 'dist'), join(plugin, 'dist/core'), { recursive: true });

// Nx loads each entry in a process of its own.
await build({
  cwd: plugin,
  input: {
    index: 'src/index.ts',
    'print-fingerprint': 'src/print-fingerprint.ts',
    pin: 'src/executors/pin.ts',
    'pin-check': 'src/executors/pin-check.ts',
    publish: 'src/executors/publish.ts',
    'version-actions': 'src/release/version-actions.ts',
    init: 'src/generators/init.ts',
    project: 'src/generators/project.ts',
  },
  platform: 'node',
  external: [/^nx\//, 'pinner-core'],
  // Chunks stay beside the entries, where the plugin looks for print-fingerprint.js.
  output: {
    dir: join(plugin, 'dist'),
    format: 'cjs',
    strict: true,
    chunkFileNames: 'chunk-[name].js',
    paths: { 'pinner-core': './core/index.js' },
  },
});

if (stamp.types) {
  for (const folder of [core, plugin]) {
    tsc('-p', folder, '--noCheck', '--declaration', '--emitDeclarationOnly', '--outDir', join(folder, 'dist/types'));
  }
}

writeStamp(stamp);
