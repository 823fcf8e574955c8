// The real kustomize judges what `pin` does to generated layouts, and which YAML pinner must read.
import fc from 'fast-check';
import { parse, parseAllDocuments } from 'yaml';
import { pinGradually } from '../testing/gradual.mjs';
import { runInProcess } from '../testing/in-process.mjs';
import { scratch, upstream } from '../testing/jest.mjs';
import { seeded } from '../testing/seeded.mjs';
import { digestOf } from '../testing/upstream.mjs';
import { layouts, REPOSITORIES, TAGS } from './support/kustomize-layouts';
import { tool } from './support/tools';

const PINNED = /([\w./-]+)(?::([\w-]+))?@(sha256:[0-9a-f]{64})(?![\w:-])/g;

let env;
beforeAll(async () => {
  const names = [...REPOSITORIES, 'reg.example.test/mirror/side'];
  ({ env } = await upstream(...names.map((name) => `image ${name} ${TAGS.join(' ')}`)));
});

/** The objects that kustomize builds; undefined if it fails. */
async function build(repo, folder) {
  const { code, stdout } = await repo.run(tool('kustomize'), ['build', folder]);
  return code === 0 ? parseAllDocuments(stdout).map((document) => document.toJS()) : undefined;
}

const withoutLatest = (text) => text.replaceAll(':latest', '');

/** How `after` differs from `before`, other than by the right digests in places that take one. */
function listHarm(before, after) {
  if (!after) return ['it no longer builds'];
  const harm = [];
  const unpinned = JSON.stringify(after).replace(PINNED, (pinned, name, tag, digest) => {
    if (digest !== digestOf(name, tag ?? 'latest')) harm.push(`${pinned} has another image's digest`);
    return pinned.split('@')[0];
  });
  if (withoutLatest(unpinned) !== withoutLatest(JSON.stringify(before)))
    harm.push(`more than digests differ: ${unpinned}`);
  for (const { metadata, spec } of after) {
    if (JSON.stringify(metadata.labels ?? {}).includes('@')) harm.push(`a label of ${metadata.name} has a digest`);
    for (const { image, imagePullPolicy } of spec?.template.spec.containers ?? [])
      if (imagePullPolicy === 'Never' && image.includes('@')) harm.push(`${image} is never pulled`);
  }
  return harm;
}

const REASONS = ['cuts the image', 'rewrites a part', 'op: test', 'is Never', 'renames the image', 'into other text'];

test('pinning a generated layout adds the right digests to its builds, and changes nothing else', async () => {
  const reached = new Set();
  const property = fc.asyncProperty(layouts, async ({ files, late }) => {
    const repo = scratch({ ...files, ...late }, env);
    const [prod, lab, lateBefore] = await Promise.all(['prod', 'lab', 'late'].map((each) => build(repo, each)));
    repo.write({ 'late/kustomization.yaml': 'resources: []\n' });

    expect(await runInProcess(repo, ['pin'])).toMatchObject({ code: 0, output: expect.anything() });

    const checked = await runInProcess(repo, ['check', '--format', 'json']);
    expect(checked).toMatchObject({ code: 0, output: expect.anything() });
    for (const [folder, before] of Object.entries({ prod, lab }).filter(([, objects]) => objects)) {
      const after = await build(repo, folder);
      expect({ folder, harm: listHarm(before, after) }).toEqual({ folder, harm: [] });
      if (JSON.stringify(after).includes('@')) reached.add('a build with digests');
      for (const reason of REASONS) if (checked.stdout.includes(reason)) reached.add(reason);
    }

    // An overlay added after the pin is reported if kustomize fails or garbles a digest, and only if it does harm.
    if (!lateBefore) return;
    repo.write(late);
    const after = await build(repo, 'late');
    const isReported = (await runInProcess(repo, ['check'])).output.includes('breaks the build');
    const isGarbled = !after || JSON.stringify(after).replace(PINNED, '').includes('@sha256');
    if (isGarbled) expect({ late, isReported }).toEqual({ late, isReported: true });
    if (isReported) expect({ late, harm: listHarm(lateBefore, after) }).not.toEqual({ late, harm: [] });
    reached.add(isReported ? 'a late overlay that breaks' : 'a late overlay that passes');
  });
  await fc.assert(property, { ...seeded(40), endOnFailure: true });
  expect([...reached].sort()).toEqual(
    [...REASONS, 'a build with digests', 'a late overlay that breaks', 'a late overlay that passes'].sort(),
  );
});

test('no step of pinning a baseline harms a build', async () => {
  let steps = 0;
  const property = fc.asyncProperty(layouts, fc.nat(7), async ({ files }, variant) => {
    const repo = scratch(files, env);
    const buildAll = () => Promise.all(['prod', 'lab'].map((each) => build(repo, each)));
    const before = await buildAll();
    const afterStep = async () =>
      expect((await buildAll()).flatMap((after, at) => (before[at] ? listHarm(before[at], after) : []))).toEqual([]);
    steps += await pinGradually((...args) => runInProcess(repo, args), { variant, afterStep });
  });
  await fc.assert(property, { ...seeded(14), endOnFailure: true });
  expect(steps).toBeGreaterThan(10);
});

const IMAGE = `${REPOSITORIES[0]}:1`;

test.each([
  ['a lone dash', `[{image: ${IMAGE}, args: [-, -f, -], workingDir: -}]`],
  ['a colon at the end of a string', `[{workingDir: c:, image: ${IMAGE}}]`],
  ['a flow list at the margin, with tabs', `[\n{name: a,\n\timage: "${IMAGE}"}\n]`],
  ['a comment that touches a quote', `\n      - image: "${IMAGE}"# one`],
  ['an escaped single quote', `\n      - args: ["it\\'s"]\n        image: ${IMAGE}`],
  ['an alias as a key', `\n      - name: &key workingDir\n        *key: /srv\n        image: ${IMAGE}`],
  ['tags', `\n      - resources: !!set {limits: !a 1}\n        image: !name ${IMAGE}`],
  ['a block header below its key', `\n      - workingDir:\n        |\n          /srv\n        image: ${IMAGE}`],
  ['a stray carriage return', `\n      - name: a # one\r        image: ${IMAGE}`],
  ['a comment that touches a separator', `\n      - image: ${IMAGE}\n---# end`],
])('a workload with %s is read and pinned as kustomize reads it', async (_, containers) => {
  const head =
    'apiVersion: batch/v1\nkind: Job\nmetadata: {name: a}\nspec:\n  template:\n    spec:\n      containers: ';
  const files = { 'pinner.toml': '[ecosystems]\nk8s = true\n', 'kustomization.yaml': 'resources: [job.yaml]\n' };
  const repo = scratch({ ...files, 'job.yaml': `${head}${containers}\n` }, env);
  const { stdout: before } = await repo.succeed(tool('kustomize'), ['build']);

  expect(await runInProcess(repo, ['pin'])).toMatchObject({ code: 0, output: expect.anything() });

  const pinned = `${IMAGE}@${digestOf(REPOSITORIES[0], '1')}`;
  expect(repo.read('job.yaml')).toBe(`${head}${containers.replace(IMAGE, pinned)}\n`);
  expect(await build(repo, '.')).toEqual([parse(before.replace(IMAGE, pinned))]);
});
