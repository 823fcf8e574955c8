// For generated charts with overrides, the real helm judges what `pin` wrote and what `check` lets pass.
import { cpSync, existsSync } from 'node:fs';
import fc from 'fast-check';
import { stringify } from 'yaml';
import { pinGradually } from '../testing/gradual.mjs';
import { runInProcess } from '../testing/in-process.mjs';
import { scratch, upstream } from '../testing/jest.mjs';
import { seeded } from '../testing/seeded.mjs';
import { digestOf } from '../testing/upstream.mjs';
import {
  buildRepository,
  changes,
  layout,
  REGISTRIES,
  REPOSITORIES,
  TAGS,
  toAssignments,
  TOOLS,
  toValues,
} from './support/helm-layouts';
import { tool } from './support/tools';

const IMAGE = /image: "(.*)"/;

/** Renders the repository's chart as it is now, with some values files. */
function createRenderer(repo) {
  const staging = scratch();
  cpSync(repo.path('top'), staging.path('top'), { recursive: true });
  if (existsSync(repo.path('shop'))) cpSync(repo.path('shop'), staging.path('top/charts/shop'), { recursive: true });
  return async (texts) => {
    staging.write(Object.fromEntries(texts.map((text, at) => [`${at}.yaml`, text])));
    const flags = texts.flatMap((_, at) => ['-f', `${at}.yaml`]);
    return (await staging.succeed(tool('helm'), ['template', 'top', ...flags])).stdout;
  };
}

/** `unpinned` if the renderings are equal, `pinned` if the image only gained its own digest, and otherwise `harmed`. */
function judge(before, after) {
  if (before === after) return 'unpinned';
  const [, name, tag] = /^(.*):(.*)$/.exec(IMAGE.exec(before)[1]);
  const expected = [`${name}:${tag}`, name].map((start) =>
    before.replace(IMAGE, `image: "${start}@${digestOf(name, tag)}"`),
  );
  return expected.includes(after) ? 'pinned' : 'harmed';
}

/** An override that arrives after `pin`, and that is no floating reference by itself. */
function toLateFiles(chart, { names, isParameter }) {
  const values = toValues(chart, names);
  return isParameter
    ? {
        'late/project.json': '{}',
        'late/app.yaml': stringify(TOOLS.argoParameters.write([], values, toAssignments(chart, names))),
      }
    : { 'top/late.yaml': stringify(values).replace(/\n/g, ' # pinner:ignore\n') };
}

const upstreamImages = () =>
  upstream(...REGISTRIES.flatMap((host) => REPOSITORIES.map((name) => `image ${host}/${name} ${TAGS.join(' ')}`)));

test('no step of pinning a baseline harms an installation', async () => {
  const { env } = await upstreamImages();
  let steps = 0;
  const property = fc.asyncProperty(layout, fc.nat(7), async (model, variant) => {
    const { texts, installations } = buildRepository(model);
    const repo = scratch(texts, env);
    const renderAll = (read) => Promise.all(installations.map((listValues) => createRenderer(repo)(listValues(read))));
    const before = await renderAll((path) => texts[path]);
    const afterStep = async () => {
      const after = await renderAll((path) => repo.read(path));
      expect(after.map((text, at) => judge(before[at], text))).not.toContain('harmed');
    };
    steps += await pinGradually((...args) => runInProcess(repo, args), { variant, afterStep });
  });
  await fc.assert(property, { ...seeded(10), endOnFailure: true });
  expect(steps).toBeGreaterThan(5);
});

test('each installation gains its own digest or none, and a later override that harms fails the check', async () => {
  const { env } = await upstreamImages();
  const counts = { pinnedDefaults: 0, pinnedOverride: 0, unpinned: 0, lateHarm: 0, lateHarmless: 0 };
  const late = fc.record({ names: changes, isParameter: fc.boolean() });

  const property = fc.asyncProperty(layout, late, async (model, lateModel) => {
    const { texts, installations } = buildRepository(model);
    const repo = scratch(texts, env);
    const expectExit = async (code, ...args) => expect(await runInProcess(repo, args)).toMatchObject({ code });
    const renderBefore = createRenderer(repo);
    await expectExit(0, 'pin');
    await expectExit(0, 'check');
    const pinned = repo.snapshot();
    await expectExit(0, 'pin', '--offline');
    expect(repo.snapshot()).toEqual(pinned);

    const renderAfter = createRenderer(repo);
    for (const [at, listValues] of installations.entries()) {
      const [before, after] = await Promise.all([
        renderBefore(listValues((path) => texts[path])),
        renderAfter(listValues((path) => pinned[path])),
      ]);
      const outcome = judge(before, after);
      expect({ outcome, at, before, after, pinned }).not.toMatchObject({ outcome: 'harmed' });
      counts[outcome === 'unpinned' ? outcome : at === 0 ? 'pinnedDefaults' : 'pinnedOverride']++;
    }

    const lateValues = [stringify(toValues(model.chart, lateModel.names))];
    const isHarmed = judge(...(await Promise.all([renderBefore(lateValues), renderAfter(lateValues)]))) === 'harmed';
    repo.write(toLateFiles(model.chart, lateModel));
    await expectExit(isHarmed ? 1 : 0, 'check');
    counts[isHarmed ? 'lateHarm' : 'lateHarmless']++;
  });
  await fc.assert(property, { ...seeded(16), endOnFailure: true });
  for (const [outcome, count] of Object.entries(counts)) expect([outcome, count > 2]).toEqual([outcome, true]);
});
