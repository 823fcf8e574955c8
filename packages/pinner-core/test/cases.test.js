// Runs the black-box cases against the built command. testing/README.md describes their format.
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { readCases } from '../../../testing/case-file.mjs';
import { Trial } from '../../../testing/steps.mjs';
import { Upstream } from '../../../testing/upstream.mjs';

const folder = join(__dirname, 'cases');
const cases = readdirSync(folder).flatMap((name) => readCases(join(folder, name)));

test.concurrent.each(cases.map((each) => [each.name, each]))('%s', async (_, { upstream: lines, files, steps }) => {
  const upstream = new Upstream();
  const trial = new Trial(files, upstream);
  try {
    for (const line of lines) await upstream.declare(line);
    for (const step of steps) {
      await trial.perform(step).catch((error) => {
        throw new Error(`at "${step}": ${error.message}`);
      });
    }
  } finally {
    upstream.close();
    trial.scratch.remove();
  }
});
