// The least that any such tool must do: list the repository, and read the files that could hold a reference.
const { execFileSync } = require('node:child_process');
const { readFileSync, statSync } = require('node:fs');

const CANDIDATE = /\.(tf|tofu|hcl|ya?ml|toml)$|(Docker|Container)file|package\.json$|requirements[^/]*\.txt$/;

const paths = execFileSync('git', ['ls-files', '-zco', '--exclude-standard'], {
  encoding: 'utf8',
  maxBuffer: Infinity,
});
for (const path of paths.split('\0')) {
  if (CANDIDATE.test(path) && statSync(path, { throwIfNoEntry: false })?.isFile()) readFileSync(path, 'utf8');
}
