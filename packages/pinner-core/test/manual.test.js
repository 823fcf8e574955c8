// Runs the console sessions of the manual on fixtures/getting-started, and compares what they print.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { scratch, upstream } from '../../../testing/jest.mjs';
import { CHECKOUT, fixture, PINNER } from '../../../testing/workspace.mjs';

const REGISTRIES = [
  'module registry.terraform.io/fernlab/net/aws 5.1.0 5.10.0 6.0.0',
  'image docker.io/library/node 22',
  'image docker.io/library/redis 7',
  'git github.com/actions/checkout @main v4.2.2 v4=v4.2.2',
];

test.each(['README.md', 'docs/getting-started.md'])('%s shows what the commands print', async (page) => {
  const sessions = [...readFileSync(join(CHECKOUT, page), 'utf8').matchAll(/^```console\n(.*?)^```/gms)];
  const steps = sessions.flatMap(([, text]) => text.split(/^\$ /m).slice(1));
  const repo = scratch(fixture('getting-started'), (await upstream(...REGISTRIES)).env);
  const printed = [];
  for (const [command] of steps.map((step) => step.split('\n'))) {
    const script = `exec 2>&1; ${command.replace(/^npx pinner/, `"${process.execPath}" "${PINNER}"`)}`;
    printed.push(`${command}\n${(await repo.run('sh', ['-c', script])).stdout}`);
  }
  expect(printed).toEqual(steps);
  expect(steps.length).toBeGreaterThan(1);
});
