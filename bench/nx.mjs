// Usage: npm run bench:nx [-- PROJECTS...]
// What the Nx plugin costs, beside the same workspace with a batch executor that does nothing. docs/nx.md has figures.
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { nxJson, NxScratch, projectJson } from '../testing/nx.mjs';
import { measure, printTable } from './support/measure.mjs';

const SIZES = process.argv.length > 2 ? process.argv.slice(2).map(Number) : [100, 1000];
const RUNS = Number(process.env.RUNS ?? 5);
// Nx does not wait for its plugins' processes.
const REAP = join(import.meta.dirname, 'support/reap.py');

const IDLE_EXECUTOR = {
  'node_modules/idle/package.json': '{ "name": "idle", "executors": "./executors.json" }',
  'node_modules/idle/schema.json': '{ "version": 2, "type": "object", "properties": {} }',
  'node_modules/idle/executors.json': JSON.stringify({
    executors: {
      idle: {
        implementation: './index',
        batchImplementation: './index#batch',
        preferBatch: true,
        schema: './schema.json',
      },
    },
  }),
  'node_modules/idle/index.js': `exports.batch = async function* ({ tasks }) {
    for (const task of Object.keys(tasks)) yield { task, result: { success: true, terminalOutput: '' } };
  };`,
};

const PROVIDERS = `terraform {
  required_providers {
    aws = {
      source  = "hashicorp/aws"
      version = "5.31.0"
    }
  }
}
`;
const RESOURCE = 'resource "aws_s3_bucket" "this" {\n  bucket = var.name\n}\n';
const registryModule = (name) => `module "${name}" {\n  source  = "fernlab/${name}/aws"\n  version = "5.1.0"\n}\n`;

/** One project in ten is a module. The others are roots, each with a provider, two registry modules and a local one. */
function projectFiles(index) {
  const own = { 'variables.tf': 'variable "name" {\n  type = string\n}\n', 'README.md': `# Project ${index}\n` };
  if (index % 10 === 0) return [`modules/p${index}`, { ...own, 'main.tf': RESOURCE }];
  const local = `module "local" {\n  source = "../../modules/p${index - (index % 10)}"\n}\n`;
  const main = [registryModule('net'), registryModule('cache'), local].join('\n');
  return [`stacks/p${index}`, { ...own, 'main.tf': main, 'versions.tf': PROVIDERS }];
}

async function generate(size, plugins, targets) {
  const repo = new NxScratch({ 'nx.json': nxJson({ plugins }), 'pinner.toml': '', ...IDLE_EXECUTOR });
  for (let index = 0; index < size; index++) {
    const [folder, files] = projectFiles(index);
    const all = Object.entries({ ...files, 'project.json': projectJson(`p${index}`, { targets }) });
    repo.write(Object.fromEntries(all.map(([name, text]) => [`${folder}/${name}`, text])));
  }
  const { code, output } = await repo.pinner('pin', '--offline');
  if (code !== 0) throw new Error(output);
  repo.commit();
  return repo;
}

let edits = 0;

/** In this order: each starts from the cache that the one before it left. */
const SCENARIOS = {
  'cold run': ['run-many -t pin-check', (repo) => rmSync(repo.path('.nx'), { recursive: true, force: true })],
  'cached run': ['run-many -t pin-check'],
  'one changed project': [
    'affected -t pin-check --base=HEAD',
    (repo) => repo.write({ 'stacks/p1/versions.tf': `# Edit ${edits++}.\n${PROVIDERS}` }),
  ],
  'project graph': ['show projects', (repo) => rmSync(repo.path('.nx'), { recursive: true, force: true })],
  'project graph, again': ['show projects'],
};

/** The two workspaces take turns, so that a busy machine slows both alike. */
async function compare(repos, [line, prepare]) {
  const samples = repos.map(() => []);
  for (let run = 0; run < RUNS; run++) {
    for (const [index, repo] of repos.entries()) {
      const options = { cwd: repo.root, env: repo.env, runs: 1, before: () => prepare?.(repo) };
      samples[index].push(await measure('python3', [REAP, process.execPath, repo.nxBin, ...line.split(' ')], options));
    }
  }
  return samples.map((each) => each.sort((a, b) => a.cpu - b.cpu)[RUNS >> 1]);
}

const rows = [];
const cold = [];
for (const size of SIZES) {
  const idle = { 'pin-check': { executor: 'idle:idle', cache: true, inputs: ['{projectRoot}/**/*'] } };
  const repos = [await generate(size, [], idle), await generate(size, ['nx-pinner'])];
  for (const [name, scenario] of Object.entries(SCENARIOS)) {
    const [base, pinner] = await compare(repos, scenario);
    const cells = [base, pinner].map(({ cpu, megabytes }) => `${cpu.toFixed(2)} s, ${Math.round(megabytes)} MB`);
    rows.push([size, name, ...cells, (pinner.cpu / base.cpu).toFixed(2)]);
    if (name === 'cold run') cold.push({ whole: pinner.cpu, added: pinner.cpu - base.cpu });
  }
  for (const repo of repos) repo.remove();
}
printTable(['Projects', 'Run', 'Idle executor', 'pinner', 'CPU ratio'], rows);
if (cold.length > 1) {
  const growth = (key) => (cold.at(-1)[key] / cold[0][key]).toFixed(1);
  console.log(
    `From ${SIZES[0]} to ${SIZES.at(-1)} projects, the cold run grows ${growth('whole')} times, and what pinner adds ${growth('added')} times.`,
  );
}
