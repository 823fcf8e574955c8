// Demonstrates init, pin and check on a copy of fixtures/demo-monorepo, with the real Nx and mock registries, and then
// the publishing of a module.
// The demo fails at the first step with an unexpected result. `--keep` leaves the copy in place.
import assert from 'node:assert/strict';
import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { NxScratch } from '../testing/nx.mjs';
import { Upstream } from '../testing/upstream.mjs';
import { CHECKOUT } from '../testing/workspace.mjs';
import { show, step } from './demo-output.mjs';
import { demoPublishing } from './demo-publishing.mjs';

const PUBLISHED = [
  'module registry.terraform.io/fernlab/net/aws 5.1.4 5.10.0 6.0.0',
  'provider registry.terraform.io/hashicorp/aws 5.31.0 5.82.2 6.0.0',
  'git git.example.test/fernlab/dns @main v3.2.0!',
  'git github.com/actions/checkout @main v4.2.2 v4=v4.2.2',
  'image docker.io/library/node 22-alpine',
  'image docker.io/library/redis 7',
  'chart charts.example.test/stable/beacon 1.6.2 1.10.0 2.0.0',
];
/** `workspace-pins` covers the files that belong to no other project: here, the GitHub workflow. */
const PROJECTS = ['api', 'network', 'shop', 'workspace-pins'];
const MANIFESTS = ['*.tf', '*.yaml', '*.yml', '*Dockerfile'];

const all = (outcome) => Object.fromEntries(PROJECTS.map((project) => [project, outcome]));

async function demo(repo, upstream) {
  async function nx(line, code = 0) {
    const result = await repo.tasks(line);
    show(`nx ${line}`, result.output);
    assert.equal(result.code, code, `nx ${line} exited ${result.code}`);
    return result.tasks;
  }

  step('init writes pinner.toml and the locks, and registers the plugin');
  await nx('g nx-pinner:init');
  const config = repo.read('pinner.toml').replace(/^(helm|k8s) = false/gm, '$1 = true');
  repo.write({ 'pinner.toml': config });
  show('$EDITOR pinner.toml   # Helm and Kubernetes are opt-in', config.match(/^(helm|k8s) = true/gm).join('\n'));
  repo.commit();

  step('The check fails: every project has a reference that floats');
  assert.deepEqual(await nx('affected -t pin-check', 1), all('failed'));
  assert.deepEqual(upstream.requests, []);

  step('pin asks the registries, and changes only the pins');
  assert.deepEqual(await nx('run-many -t pin'), all('passed'));
  const diff = repo.git('diff', '--unified=0', '--no-prefix', '--', ...MANIFESTS);
  show('git diff', diff.replace(/^(diff|index|---|@@) .*/gm, ''));
  assert.equal(diff.match(/^\+(?!\+\+ )/gm).length, PUBLISHED.length, 'each reference changes one line');
  repo.commit();

  step('The check passes, offline');
  const requests = upstream.requests.length;
  assert.deepEqual(await nx('affected -t pin-check'), all('passed'));

  step('After an edit to one project, the others come from the cache');
  repo.write({ 'apps/api/Dockerfile': `${repo.read('apps/api/Dockerfile')}EXPOSE 8080\n` });
  show("echo 'EXPOSE 8080' >> apps/api/Dockerfile", '');
  assert.deepEqual(await nx('affected -t pin-check'), { ...all('cached'), api: 'passed' });
  assert.equal(upstream.requests.length, requests, 'a check asked a registry');
  assert.deepEqual(
    upstream.requests.filter((request) => request.startsWith('stray')),
    [],
  );
  console.log(`\npin made ${requests} requests, all on loopback, and the checks made none.`);
}

const upstream = new Upstream();
for (const line of PUBLISHED) await upstream.declare(line);
const repo = new NxScratch({}, await upstream.environment());
try {
  cpSync(join(CHECKOUT, 'fixtures/demo-monorepo'), repo.root, { recursive: true });
  repo.commit();
  repo.git('switch', '-q', '-c', 'add-pinner');
  await demo(repo, upstream);
  await demoPublishing();
  console.log('\nEvery step did what it said.');
} finally {
  upstream.close();
  if (process.argv.includes('--keep')) console.log(`The repository is in ${repo.root}`);
  else repo.remove();
}
