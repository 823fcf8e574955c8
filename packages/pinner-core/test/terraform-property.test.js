import fc from 'fast-check';
import { scratch, upstream } from '../../../testing/jest.mjs';
import { seeded } from '../../../testing/seeded.mjs';
import { check, pin } from '../src';
import { terraformFile } from './support/hcl-arbitraries';

const PINS = { undefined: '6.0.0', '~> 5.1': '5.10.0', '>= 5.0, < 5.9': '5.1.4', '= 5.1.4': '= 5.1.4' };

/** A file's lines without the `version` lines, and without the alignment spaces that a new version may change. */
const besidesPins = (text) =>
  text
    .split('\n')
    .filter((line) => !/^\s*version\s*=\s*"[ ~>=\d.,<]+"/.test(line))
    .map((line) => line.replace(/ +(?==|#|\/\/)/g, ' '));

test('pin changes only the pins, a second pin changes nothing, and check passes', async () => {
  const { env } = await upstream('module registry.terraform.io/fernlab/net/aws 5.1.4 5.10.0 6.0.0');
  const files = terraformFile(Object.keys(PINS).slice(1));
  await fc.assert(
    fc.asyncProperty(files, fc.constantFrom('', '\ufeff'), async ({ text, versions }, mark) => {
      const repo = scratch({ 'a b/main.tf': mark + text }, env);
      const options = { path: repo.root, env: repo.env };
      await pin(options);

      const pinned = repo.read('a b/main.tf');
      expect(besidesPins(pinned)).toEqual(besidesPins(mark + text));
      expect(/(?<!\r)\n/.test(pinned)).toBe(/(?<!\r)\n/.test(text));
      const { references, findings } = await check(options);
      expect(findings).toEqual([]);
      expect(references.map((each) => each.pinned)).toEqual(versions.map((version) => PINS[version].replace('= ', '')));
      expect((await pin({ ...options, offline: true })).changes).toEqual([]);
    }),
    seeded(60),
  );
});
