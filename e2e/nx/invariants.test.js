// Makes random changes to an Nx workspace, and compares what the Nx tasks report with `pinner check`.
import * as core from 'pinner-core';
import { apply, plan, revert, settle, START } from '../../testing/churn.mjs';
import { nxJson } from '../../testing/nx.mjs';
import { rounds, SEED } from '../../testing/seeded.mjs';
import { workspace } from '../support/nx-workspace.js';

const ROUNDS = rounds(10);

const FOREIGN_PLUGIN = `exports.createNodesV2 = ['**/foreign.txt', (files) => files.map((file) => {
  const root = require('node:path').posix.dirname(file);
  return [file, { projects: { [root]: { name: 'foreign-' + Buffer.from(root).toString('hex') } } }];
})];`;

const spots = (items) => items.map(({ path, line, column, name }) => `${path}:${line}:${column} ${name}`).sort();

/** What `pinner check` says. Broken settings give no verdicts. */
async function truthOf(repo) {
  const verdicts = await core.checkProjects({ path: repo.root, env: repo.env }).catch((error) => {
    if (!(error instanceof core.PinnerError)) throw error;
  });
  const all = (key) => verdicts?.flatMap((verdict) => verdict[key]) ?? [];
  const broken = !verdicts || all('problems').length > 0;
  return {
    broken,
    fails: broken || all('findings').length > 0,
    references: spots(all('references')),
    findings: spots(all('findings')),
  };
}

/** What the tasks printed, cached or not. */
function printed(repo, { hashes }) {
  const reports = Object.values(hashes).map((hash) =>
    JSON.parse(/^\{.*^\}/ms.exec(repo.read(`.nx/cache/terminalOutputs/${hash}`))[0]),
  );
  return {
    references: spots(reports.flatMap(({ references }) => references)),
    findings: spots(reports.flatMap(({ findings }) => findings)),
  };
}

test(`the tasks give the verdict of pinner check, and affected misses no failure (seed ${SEED})`, async () => {
  const repo = workspace({
    ...START,
    'foreign.js': FOREIGN_PLUGIN,
    'nx.json': nxJson({ plugins: ['nx-pinner', './foreign.js'] }),
  });
  await settle(repo, core);
  let [failures, hits] = [0, 0];

  // Nx is slow to start, so it gets only the changes that fail the check. The others shape the workspace.
  for (const [step, changes] of plan(ROUNDS * 20).entries()) {
    apply(repo, changes);
    const { fails, broken, ...truth } = await truthOf(repo);
    if (fails) {
      // Fill the cache with the passes of the tree before the change.
      revert(repo);
      expect({ step, ...(await repo.tasks('run-many -t pin-check --format=json')) }).toMatchObject({ step, code: 0 });
      apply(repo, changes);

      const place = { step, changes };
      expect({ ...place, ...(await repo.nx('affected -t pin-check --base=HEAD --format=json')) }).toMatchObject({
        ...place,
        code: 1,
        output: expect.stringMatching(/Failed tasks|pinner check fails/),
      });
      const all = await repo.tasks('run-many -t pin-check --format=json');
      expect({ ...place, failed: Object.values(all.tasks).includes('failed') }).toEqual({ ...place, failed: true });
      if (!broken) expect({ ...place, ...printed(repo, all) }).toEqual({ ...place, ...truth });
      hits += Object.values(all.tasks).filter((fate) => fate === 'cached').length;
      if (++failures === ROUNDS) break;
    }
    await settle(repo, core);
  }
  expect(failures).toBe(ROUNDS);
  expect(hits).toBeGreaterThan(0);
}, 3_600_000);
