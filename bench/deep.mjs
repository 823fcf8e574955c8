// What `pinning.deep` spends on 200 modules, beside the same requests made one after another.
import { randomBytes } from 'node:crypto';
import { rmSync } from 'node:fs';
import { call, ReleaseHost } from '../testing/release-host.mjs';
import { PINNER, Scratch } from '../testing/workspace.mjs';
import { measure, printTable } from './support/measure.mjs';

const [ROOTS, CALLS_PER_ROOT, SHARED] = [16, 10, 40];
const DELAY_MS = 50;

const variables = Array.from(
  { length: 100 },
  (_, at) => `variable "v${at}" {\n  description = "${'a word '.repeat(20)}"\n  default     = null\n}\n`,
);

/** 20 KB of configuration, and 250 KB that do not compress. */
const moduleWith = (calls) => ({
  'main.tf': calls,
  'variables.tf': variables.join(''),
  'docs/diagram.png': randomBytes(250_000),
});

const host = await ReleaseHost.start();
const files = { 'pinner.toml': '[pinning]\ndeep = true\n' };
// Each of 160 modules calls one of 40 by a range, and half of those call another.
for (let at = 0; at < SHARED; at++)
  host.module(`shared/m${at}/aws`, '1.0.0', moduleWith(at % 2 ? call('inner', `shared/m${at - 1}/aws`, '~> 1.0') : ''));
for (let at = 0; at < ROOTS * CALLS_PER_ROOT; at++) {
  host.module(`fernlab/m${at}/aws`, '1.0.0', moduleWith(call('inner', `shared/m${at % SHARED}/aws`, '~> 1.0')));
  files[`root${at % ROOTS}/m${at}.tf`] = call(`m${at}`, `fernlab/m${at}/aws`, '1.0.0');
}
host.delay = DELAY_MS;

const repo = new Scratch(files, host.env);
const before = () => {
  rmSync(repo.path('pinner.lock.json'), { force: true });
  host.requests.length = 0;
};
const { wall, megabytes } = await measure(process.execPath, [PINNER, 'pin'], { cwd: repo.root, env: repo.env, before });
const requests = [...host.requests];
const archives = requests.filter((path) => path.endsWith('.zip')).length;
if (archives !== ROOTS * CALLS_PER_ROOT + SHARED || new Set(requests).size !== requests.length)
  throw new Error(`pin made ${requests.length} requests for ${archives} archives, and each should come once`);

const start = performance.now();
for (const path of requests) await (await fetch(host.url + path)).arrayBuffer();
const serial = (performance.now() - start) / 1000;

printTable(
  ['Modules', 'Requests', 'One by one (s)', '`pin` (s)', 'Ratio', 'Peak memory (MB)'],
  [
    [
      archives,
      requests.length,
      serial.toFixed(1),
      wall.toFixed(2),
      `1/${(serial / wall).toFixed(1)}`,
      megabytes.toFixed(0),
    ],
  ],
);
host.close();
repo.remove();
