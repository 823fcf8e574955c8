// Makes random changes to an Nx workspace, and compares what the Nx tasks report with `pinner check`.
import * as core from 'pinner-core';
import { applyChanges, createFiles, sampleChanges, revert, commitIfFixable } from '../../testing/random-changes.mjs';
import { nxJson } from '../../testing/nx.mjs';
import { rounds, SEED } from '../../testing/seeded.mjs';
import { workspace } from '../support/nx-workspace.js';

const RUNS = [
  { mode: 'pinned', count: rounds(5) },
  { mode: 'adopting', count: rounds(3) },
];

const FOREIGN_PLUGIN = `exports.createNodesV2 = ['**/foreign.txt', (files) => files.map((file) => {
  const root = require('node:path').posix.dirname(file);
  return [file, { projects: { [root]: { name: 'foreign-' + Buffer.from(root).toString('hex') } } }];
})];`;

const locations = (items) => items.map(({ path, line, column, name }) => `${path}:${line}:${column} ${name}`).sort();

/** The result of `pinner check` without Nx. An invalid pinner.toml gives no per-project results. */
async function directCheck(repo) {
  const verdicts = await core.checkProjects({ path: repo.root, env: repo.env }).catch((error) => {
    if (!(error instanceof core.PinnerError)) throw error;
  });
  const all = (key) => verdicts?.flatMap((verdict) => verdict[key]) ?? [];
  const broken = !verdicts || all('problems').length > 0;
  return {
    broken,
    fails: broken || all('findings').length > 0,
    references: locations(all('references')),
    findings: locations(all('findings')),
  };
}

/** The references and findings that the tasks printed, whether they ran or came from the cache. */
function printed(repo, { hashes }) {
  const reports = Object.values(hashes).map((hash) =>
    JSON.parse(/^\{.*^\}/ms.exec(repo.read(`.nx/cache/terminalOutputs/${hash}`))[0]),
  );
  return {
    references: locations(reports.flatMap(({ references }) => references)),
    findings: locations(reports.flatMap(({ findings }) => findings)),
  };
}

async function expectSameVerdicts({ mode, count }) {
  const repo = workspace({
    ...createFiles(undefined, mode),
    'foreign.js': FOREIGN_PLUGIN,
    'nx.json': nxJson({ plugins: ['nx-pinner', './foreign.js'] }),
  });
  expect(await commitIfFixable(repo, core, mode)).toBe(true);
  let [failures, hits] = [0, 0];

  // Nx is slow to start, so it runs only for changes that fail the check. The other changes are just committed.
  for (const [step, changes] of sampleChanges(count * 20).entries()) {
    applyChanges(repo, changes, mode);
    const { fails, broken, ...expected } = await directCheck(repo);
    if (fails) {
      // Run the tasks without the change first, so that the cache holds passing results.
      revert(repo);
      expect({ step, ...(await repo.tasks('run-many -t pin-check --format=json')) }).toMatchObject({ step, code: 0 });
      applyChanges(repo, changes, mode);

      const place = { step, changes };
      expect({ ...place, ...(await repo.nx('affected -t pin-check --base=HEAD --format=json')) }).toMatchObject({
        ...place,
        code: 1,
        output: expect.stringMatching(/Failed tasks|pinner check fails/),
      });
      const all = await repo.tasks('run-many -t pin-check --format=json');
      expect({ ...place, failed: Object.values(all.tasks).includes('failed') }).toEqual({ ...place, failed: true });
      if (!broken) expect({ ...place, ...printed(repo, all) }).toEqual({ ...place, ...expected });
      hits += Object.values(all.tasks).filter((outcome) => outcome === 'cached').length;
      if (++failures === count) break;
    }
    await commitIfFixable(repo, core, mode);
  }
  expect(failures).toBe(count);
  expect(hits).toBeGreaterThan(0);
}

test.each(RUNS)(
  `the tasks give the verdict of pinner check, and affected misses no failure: $mode (seed ${SEED})`,
  expectSameVerdicts,
  3_600_000,
);
