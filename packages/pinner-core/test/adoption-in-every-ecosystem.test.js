// Runs the round-trip cases of every ecosystem again, in the ways in which a team adopts pinner.
import { join } from 'node:path';
import fc from 'fast-check';
import { readCases } from '../../../testing/case-file.mjs';
import { pinGradually } from '../../../testing/gradual.mjs';
import { runInProcess } from '../../../testing/in-process.mjs';
import { trustingExact } from '../../../testing/random-changes.mjs';
import { rounds, SEED } from '../../../testing/seeded.mjs';
import { runCase } from '../../../testing/steps.mjs';

const ROUND_TRIPS = readCases(join(__dirname, 'cases')).filter(
  ({ steps, files }) => steps[0] === 'round-trip' && [...files.values()].some(({ before, after }) => before !== after),
);
const [SHUFFLED] = fc.sample(fc.shuffledSubarray(ROUND_TRIPS, { minLength: ROUND_TRIPS.length }), {
  seed: SEED,
  numRuns: 1,
});
const SAMPLE = SHUFFLED.slice(0, rounds(40)).map((each, index) => ({ ...each, variant: index }));

/** `init` would write a pinner.toml whose settings are not all defaults. */
function keepSettings(repo) {
  repo.write({ 'pinner.toml': repo.snapshot()['pinner.toml'] ?? '' });
}

function trustExact(repo) {
  repo.write({ 'pinner.toml': trustingExact(repo.snapshot()['pinner.toml'] ?? '') });
}

function removeLockEntries(repo) {
  for (const [path, text] of Object.entries(repo.snapshot())) {
    if (path.endsWith('pinner.lock.json')) repo.write({ [path]: JSON.stringify({ ...JSON.parse(text), entries: [] }) });
  }
}

test.each(SAMPLE)('a baseline that is pinned step by step gives the files of one `pin`: $name', (each) => {
  const pinStepByStep = (_, pinner) => pinGradually(pinner, each);
  // A key that an earlier step has added, such as an empty digest, keeps its quotes.
  const unquote = (text) => text.replaceAll('"', '');
  const expectSameFiles = (repo) => {
    for (const [path, { after }] of each.files) expect(unquote(repo.read(path))).toBe(unquote(after));
  };
  return runCase(
    { ...each, steps: [keepSettings, pinStepByStep, expectSameFiles, 'run 0 pin', 'untouched'] },
    runInProcess,
  );
});

test.each(SAMPLE)('under trust_exact, pinned files need no lock entries: $name', (each) =>
  runCase({ ...each, steps: ['run 0 pin', trustExact, removeLockEntries, 'run 0 check', 'requests 0'] }, runInProcess),
);

const COMMENTED = /(?<=[0-9a-f]{40}.*# (?:frozen: )?(?:[\w/-]*[/-])?v?)\d+(?=\.\d)/;
const WITH_COMMENTS = ROUND_TRIPS.flatMap((each) =>
  [...each.files].flatMap(([path, { before, after }]) =>
    !COMMENTED.test(before) && COMMENTED.test(after) ? [{ ...each, path }] : [],
  ),
);

test.each(WITH_COMMENTS)(
  'a version comment that no longer agrees with the lock is drift: $name',
  ({ path, ...each }) => {
    const raiseVersion = (repo) => repo.write({ [path]: repo.read(path).replace(COMMENTED, '99') });
    const expectRestored = (repo) => expect(repo.read(path)).toBe(each.files.get(path).after);
    // The comment of an OCI module is its only tag, so `pin` follows it as it does an image's.
    const restores = each.files.get(path).after.includes('oci://')
      ? []
      : ['run 0 pin --offline', expectRestored, 'run 0 check'];
    const fails = ['run 1 check', `says ${path} 99`];
    return runCase(
      {
        ...each,
        steps: ['run 0 pin', raiseVersion, ...fails, trustExact, ...fails, ...restores],
      },
      runInProcess,
    );
  },
);

const TAG_BESIDE_DIGEST = /\d(?=[\w.-]*@sha256:)|(?<=\b(?:tag|newTag): "?v?)\d(?=.*\r?\n *digest: "?sha256:)/;
const WITH_DIGESTS = ROUND_TRIPS.flatMap((each) =>
  [...each.files].flatMap(([path, { before, after }]) =>
    !before.includes('sha256:') && TAG_BESIDE_DIGEST.test(after) ? [{ ...each, path }] : [],
  ),
);

test.each(WITH_DIGESTS)(
  'under trust_exact, a new tag beside the old digest fails: $name, $path',
  ({ path, ...each }) => {
    const raiseTag = (repo) => repo.write({ [path]: repo.read(path).replace(TAG_BESIDE_DIGEST, '99') });
    return runCase({ ...each, steps: ['run 0 pin', trustExact, raiseTag, 'run 1 check'] }, runInProcess);
  },
);
