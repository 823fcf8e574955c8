// Tells whether the build is up to date, from a hash of the files that the last build read and wrote.
import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';

const ROOT = join(import.meta.dirname, '..');
const STAMP = join(ROOT, 'node_modules/.cache/pinner-build.json');

const INPUTS = ['package.json', 'package-lock.json', 'tsconfig.base.json', 'packages', 'schemas', 'scripts'];
const NOT_AN_INPUT = /^packages\/[^/]+\/(dist|src\/generated|node_modules|test)$/;

/** The files at or below a path, as sorted paths from the root. */
function listFiles(path, isExcluded = () => false) {
  const stats = statSync(join(ROOT, path), { throwIfNoEntry: false });
  if (!stats || isExcluded(path)) return [];
  if (!stats.isDirectory()) return [path];
  return readdirSync(join(ROOT, path))
    .sort()
    .flatMap((name) => listFiles(`${path}/${name}`, isExcluded));
}

function hashFiles(paths) {
  const hash = createHash('sha256');
  for (const path of paths) {
    const bytes = readFileSync(join(ROOT, path));
    hash.update(`${path}\0${bytes.length}\0`).update(bytes);
  }
  return hash.digest('hex');
}

export const hashInputs = () => hashFiles(INPUTS.flatMap((path) => listFiles(path, (each) => NOT_AN_INPUT.test(each))));

function hashOutputs() {
  const packages = readdirSync(join(ROOT, 'packages'), { withFileTypes: true }).filter((entry) => entry.isDirectory());
  const folders = packages.flatMap(({ name }) => [`packages/${name}/dist`, `packages/${name}/src/generated`]);
  return hashFiles(folders.sort().flatMap((folder) => listFiles(folder, (path) => path.endsWith('/.code-cache'))));
}

/** `inputs` is the result of `hashInputs`. `types` says whether the build must include the type declarations. */
export function isUpToDate({ inputs, types }) {
  if (!existsSync(STAMP)) return false;
  const last = JSON.parse(readFileSync(STAMP, 'utf8'));
  return last.inputs === inputs && (last.types || !types) && last.outputs === hashOutputs();
}

/** Records a finished build. Hash the inputs before the build starts, so that an edit during it causes another. */
export function writeStamp({ inputs, types }) {
  mkdirSync(dirname(STAMP), { recursive: true });
  writeFileSync(STAMP, JSON.stringify({ inputs, types, outputs: hashOutputs() }));
}
