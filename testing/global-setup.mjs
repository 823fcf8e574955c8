// jest runs this before any test, so that no test sees a bundle that is older than the source.
import { execFileSync } from 'node:child_process';

export default function buildIfStale({ rootDir }) {
  // The output goes to stderr, because stdout belongs to `jest --json`.
  execFileSync(process.execPath, ['scripts/build.mjs', '--if-stale', '--no-types'], {
    cwd: rootDir,
    stdio: ['ignore', process.stderr, process.stderr],
  });
}
