// Usage: npm run bench -- [--runs N] [FOLDER...]
// `pinner audit` and `check` beside Renovate's extraction, tflint's pinning rules and the floor of reading the files.
import { basename, join, resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { Upstream } from '../testing/upstream.mjs';
import { PINNER, Scratch } from '../testing/workspace.mjs';
import { measure, printTable } from './support/measure.mjs';
import { EVERY_ECOSYSTEM, monorepo } from './support/monorepo.mjs';
import { copyOf, renovate, tflint } from './support/rivals.mjs';

const { values, positionals: folders } = parseArgs({
  allowPositionals: true,
  options: { runs: { type: 'string', default: '5' } },
});
const runs = Number(values.runs);

// Its proxy refuses every host, so no tool reaches the network.
const upstream = new Upstream();
const env = await upstream.environment();

function generated() {
  const repo = new Scratch({ ...monorepo(100), ...EVERY_ECOSYSTEM }, env);
  repo.commit();
  return repo;
}

async function compare(repo) {
  const node = (args, codes) => measure(process.execPath, args, { cwd: repo.root, env: repo.env, runs, codes });
  return {
    floor: await node([join(import.meta.dirname, 'support/floor.cjs')]),
    audit: await node([PINNER, 'audit'], [0, 1]),
    check: await node([PINNER, 'check'], [0, 1]),
    Renovate: await renovate(repo, Math.min(runs, 3)),
    tflint: repo.git('ls-files', '*.tf') === '' ? undefined : await tflint(repo, runs),
  };
}

const results = [];
for (const folder of folders.length > 0 ? folders : [undefined]) {
  const repo = folder === undefined ? generated() : copyOf(resolve(folder), env);
  results.push([folder === undefined ? 'generated, 100 projects' : basename(resolve(folder)), await compare(repo)]);
  repo.remove();
}
upstream.close();

const cell = (result) =>
  result ? `${result.cpu.toFixed(2)} / ${result.wall.toFixed(2)} / ${Math.round(result.megabytes)}` : '-';
const ratio = (rival, ours) => (rival ? `${(rival.cpu / ours.cpu).toFixed(1)}x` : '-');
const total = (tool) => ({ cpu: results.reduce((sum, [, tools]) => sum + tools[tool].cpu, 0) });

console.log('CPU seconds / wall seconds / peak MB, and how many times less CPU `audit` takes\n');
printTable(
  ['Folder', ...Object.keys(results[0][1]), 'against Renovate', 'against tflint'],
  results.map(([name, tools]) => [
    name,
    ...Object.values(tools).map(cell),
    ratio(tools.Renovate, tools.audit),
    ratio(tools.tflint, tools.audit),
  ]),
);
for (const command of ['audit', 'check'])
  console.log(`In all, ${command} takes ${ratio(total('Renovate'), total(command))} less CPU than Renovate.`);
