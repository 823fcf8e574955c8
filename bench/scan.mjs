// Usage: npm run bench -- [--runs N] [FOLDER...]
// `pinner audit` and `check` beside Renovate's extraction, tflint's pinning rules and the floor of reading the files.
import { basename, join, resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { Upstream } from '../testing/upstream.mjs';
import { CHECKOUT, PINNER, Scratch } from '../testing/workspace.mjs';
import { measure, measureInTurns, printTable } from './support/measure.mjs';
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

const NODES = { 24: join(CHECKOUT, '.tools/node24/bin/node'), [parseInt(process.versions.node)]: process.execPath };

/** The floor and the two commands take turns, so that a change in the machine's load affects them alike. */
async function measureWith(node, repo) {
  const commands = {
    floor: [join(import.meta.dirname, 'support/floor.cjs')],
    audit: [PINNER, 'audit'],
    check: [PINNER, 'check'],
  };
  const options = { cwd: repo.root, env: repo.env, codes: [0, 1] };
  const uncached = { ...options, env: { ...repo.env, NODE_DISABLE_COMPILE_CACHE: '1' } };
  // This run fills the cache of compiled code.
  await measure(node, commands.audit, { ...options, runs: 1 });
  const programs = Object.entries(commands).map(([name, args]) => [name, [node, args, options]]);
  return measureInTurns({ ...Object.fromEntries(programs), 'check, no cache': [node, commands.check, uncached] }, runs);
}

async function compare(repo) {
  const result = {};
  for (const [version, path] of Object.entries(NODES)) result[version] = await measureWith(path, repo);
  const rivals = {
    Renovate: await renovate(repo, Math.min(runs, 3)),
    tflint: repo.git('ls-files', '*.tf') === '' ? undefined : await tflint(repo, runs),
  };
  return { ...result, rivals };
}

const results = [];
for (const folder of folders.length > 0 ? folders : [undefined]) {
  const repo = folder === undefined ? generated() : copyOf(resolve(folder), env);
  results.push([folder === undefined ? 'generated, 100 projects' : basename(resolve(folder)), await compare(repo)]);
  repo.remove();
}
upstream.close();

const cell = (result) => (result ? `${result.cpu.toFixed(2)} / ${Math.round(result.megabytes)}` : '-');
const total = (group, tool) => results.reduce((sum, [, groups]) => sum + groups[group][tool].cpu, 0);

for (const group of [...Object.keys(NODES), 'rivals']) {
  console.log(`${group in NODES ? `Node ${group}` : 'Other tools'}: CPU seconds / peak MB\n`);
  const rows = results.map(([name, groups]) => [name, ...Object.values(groups[group]).map(cell)]);
  printTable(['Folder', ...Object.keys(results[0][1][group])], rows);
}
printTable(
  ['In all', 'Times less CPU than Renovate', 'Times the floor'],
  Object.keys(NODES).flatMap((version) =>
    ['audit', 'check', 'check, no cache'].map((command) => [
      `${command}, Node ${version}`,
      (total('rivals', 'Renovate') / total(version, command)).toFixed(1),
      (total(version, command) / total(version, 'floor')).toFixed(1),
    ]),
  ),
);
