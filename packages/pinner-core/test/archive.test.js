import { execFileSync } from 'node:child_process';
import { gzipSync } from 'node:zlib';
import { scratch } from '../../../testing/jest.mjs';
import { unpack } from '../src/syntax/archive';

const FILES = {
  'main.tf': 'short',
  [`${'a'.repeat(70)}/${'b'.repeat(70)}/main.tf`]: 'in the ustar prefix',
  [`${'c'.repeat(120)}/${'ü'.repeat(90)}.tf`]: 'in a PAX header',
};

let tar;
beforeAll(() => {
  const repo = scratch({ ...FILES, 'README.md': 'not wanted' });
  repo.commit();
  tar = execFileSync('git', ['archive', 'HEAD'], { cwd: repo.root, env: repo.env });
});

const read = async (bytes) => Object.fromEntries((await unpack(new Uint8Array(bytes), /\.tf$/)).texts);

test('reads every path of an archive that git wrote', async () => {
  expect(await read(tar)).toEqual(FILES);
  expect(await read(gzipSync(tar))).toEqual(FILES);
});

test('reads an archive without the closing blocks of zeros, as Go does', async () => {
  const end = Math.ceil(tar.findLastIndex(Boolean) / 512) * 512;
  expect(await read(tar.subarray(0, end))).toEqual(FILES);
});

test('refuses an archive that is cut short, and a page that is no archive', async () => {
  await expect(read(tar.subarray(0, tar.indexOf('in a PAX header') + 5))).rejects.toThrow('cannot be read');
  await expect(read(Buffer.from('<html>Sign in</html>'))).rejects.toThrow('not zip, tar or tar.gz');
});
