// Two branches change one lock, and the real git merges them.
import fc from 'fast-check';
import { runInProcess } from '../../../testing/in-process.mjs';
import { scratch } from '../../../testing/jest.mjs';
import { SEED, seeded } from '../../../testing/seeded.mjs';

const LOCK = 'pinner.lock.json';

// Each slot is a place for one module call. Many share a file or a name, so that their entries are neighbours and alike.
const SLOTS = ['a/main.tf', 'b/main.tf', 'c/main.tf'].flatMap((path) =>
  ['net', 'net', 'zone'].map((name, position) => ({ path, name, position })),
);
const MAJORS = [1, 2, 3];
const RESOLVE_MAP = MAJORS.flatMap((major) => [`~> ${major}.0=${major}.5.0`, `~> ${major}.1=${major}.5.0`]).join();

/** The calls of one file have different majors, since equal references in a file share one entry. */
const major = ({ position }) => MAJORS[position];

const slot = fc.integer({ min: 0, max: SLOTS.length - 1 });
const change = fc.record({
  slot,
  side: fc.constantFrom('ours', 'theirs'),
  kind: fc.constantFrom('request', 'request', 'bump', 'bump', 'remove'),
});
const histories = fc.record({
  present: fc.uniqueArray(slot, { minLength: 2, maxLength: SLOTS.length, size: 'max' }),
  changes: fc.uniqueArray(change, { selector: (each) => each.slot, minLength: 2, maxLength: 6, size: 'max' }),
  onlyEdits: fc.boolean(),
  style: fc.constantFrom('merge', 'diff3', 'zdiff3'),
  newline: fc.constantFrom('\n', '\n', '\r\n'),
});

/** Both sides then hold the same pin, and only the common ancestor shows whose request is the new one. */
const NEW_REQUEST_BESIDE_A_REMOVAL = {
  present: [6, 2, 7],
  changes: [
    { slot: 0, side: 'ours', kind: 'bump' },
    { slot: 7, side: 'theirs', kind: 'request' },
    { slot: 2, side: 'theirs', kind: 'bump' },
    { slot: 6, side: 'ours', kind: 'remove' },
    { slot: 3, side: 'theirs', kind: 'remove' },
  ],
  onlyEdits: false,
  style: 'merge',
  newline: '\n',
};

const isSlot = (index) => (each) =>
  each.path === SLOTS[index].path && each.name === SLOTS[index].name && each.pinned[0] === `${major(SLOTS[index])}`;

/** Writes one slot's line. Comments part the slots, so that the sources themselves always merge. */
function setVersion(repo, index, version) {
  const { path, name, position } = SLOTS[index];
  const call = `module "${name}" {\n  source = "fernlab/${name}/aws"\n  version = "${version}"\n}\n`;
  const pattern = new RegExp(`(# start ${position}\n)[^#]*`);
  repo.write({ [path]: repo.read(path).replace(pattern, `$1${version === undefined ? '' : call}`) });
}

test(`no request is lost, and changes to different entries do not conflict (seed ${SEED})`, async () => {
  const outcomes = new Set();
  const property = fc.asyncProperty(histories, async ({ present, changes: all, onlyEdits, style, newline }) => {
    const empty = MAJORS.map((_, position) => `# start ${position}\n# end ${position}\n#\n`).join('');
    const repo = scratch(Object.fromEntries(SLOTS.map(({ path }) => [path, empty])), {
      PINNER_TERRAFORM_RESOLVE_MAP: RESOLVE_MAP,
    });
    const succeed = async (...args) => {
      const result = await runInProcess(repo, [...args, '--offline']);
      expect({ ...result, lock: repo.read(LOCK) }).toMatchObject({ code: 0 });
    };
    const changes = onlyEdits ? all.filter(({ slot, kind }) => present.includes(slot) && kind !== 'remove') : all;
    const requests = new Map(present.map((index) => [index, `~> ${major(SLOTS[index])}.0`]));
    for (const [index, request] of requests) setVersion(repo, index, request);
    await succeed('pin');
    repo.write({ [LOCK]: repo.read(LOCK).replaceAll('\n', newline) });
    repo.git('config', 'merge.conflictStyle', style);
    const base = repo.commit();

    for (const side of ['theirs', 'ours']) {
      repo.git('checkout', '-q', '-b', side, base);
      for (const { slot: index, kind } of changes.filter((each) => each.side === side)) {
        const number = major(SLOTS[index]);
        if (kind === 'remove') requests.delete(index);
        else if (kind === 'request' || !requests.has(index)) requests.set(index, `~> ${number}.1`);
        const isBump = kind === 'bump' && present.includes(index);
        setVersion(repo, index, isBump ? `${number}.9.0` : requests.get(index));
      }
      await succeed('pin');
      repo.commit();
    }

    const conflicted = repo.merge('theirs');
    if (onlyEdits) expect(conflicted).toEqual([]);
    if (conflicted.length > 0) await succeed('pin');
    await succeed('check');
    const { entries } = JSON.parse(repo.read(LOCK));
    const recorded = [...requests.keys()].map((index) => entries.find(isSlot(index))?.requested);
    expect({ recorded, count: entries.length }).toEqual({ recorded: [...requests.values()], count: requests.size });
    const hasTwoSides = new Set(changes.map(({ side }) => side)).size === 2;
    if (hasTwoSides) outcomes.add(conflicted.length > 0 ? `conflict ${style}` : onlyEdits ? 'edits' : 'clean');
  });
  await fc.assert(property, { ...seeded(50), endOnFailure: true, examples: [[NEW_REQUEST_BESIDE_A_REMOVAL]] });
  expect([...outcomes].sort()).toEqual(['clean', 'conflict diff3', 'conflict merge', 'conflict zdiff3', 'edits']);
}, 3_600_000);
