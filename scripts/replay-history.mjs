// Usage: npm run replay -- [--commits N] CLONE
// Pins a repository as it was N commits ago, with `trust_exact`, against a loopback registry that answers for any name.
// It then applies each later commit and runs `check`. Exits 1 if a reference fails that the real commit holds exact.
import { parseArgs } from 'node:util';
import { EVERY_ECOSYSTEM } from '../bench/support/monorepo.mjs';
import { AnyRegistry } from '../testing/any-registry.mjs';
import { Scratch } from '../testing/workspace.mjs';

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { commits: { type: 'string', default: '40' } },
});
if (positionals.length !== 1) throw new Error('Usage: npm run replay -- [--commits N] CLONE');

const SETTINGS = { 'pinner.toml': `${EVERY_ECOSYSTEM['pinner.toml']}[pinning]\ntrust_exact = true\n` };

async function runPinner(repo, ...args) {
  const { stdout, output, code } = await repo.pinner(...args, '--format', 'json');
  if (code === 2) throw new Error(output);
  return JSON.parse(stdout);
}

/** Pins what floats. What the registry cannot make up, such as a tool's release, goes into the baseline. */
async function pinAll(repo) {
  const registry = new AnyRegistry((await runPinner(repo, 'audit')).references, []);
  try {
    Object.assign(repo.env, await registry.start());
    const { rewrites, findings } = await runPinner(repo, 'pin', '--keep-going');
    await runPinner(repo, 'init', '--baseline');
    repo.commit();
    return `${rewrites.length} references pinned, ${findings.length} in the baseline`;
  } finally {
    registry.close();
  }
}

/** Applies a commit. Where it touches a line that was pinned here, its own text wins. */
async function apply(repo, commit) {
  await repo.run('git', ['cherry-pick', '--no-commit', '--strategy-option=theirs', '--mainline=1', commit]);
  for (const line of repo.git('status', '--porcelain').split('\n')) {
    if (line.startsWith('UD ')) repo.git('rm', '-q', '--', line.slice(3));
  }
  repo.commit();
}

const [pinned, original] = [new Scratch(), new Scratch()];
try {
  for (const repo of [pinned, original])
    repo.git('fetch', '-q', `--depth=${Number(values.commits) + 1}`, positionals[0], 'HEAD');
  const history = pinned.git(
    'log',
    '--first-parent',
    '--format=%H %an',
    `-${Number(values.commits) + 1}`,
    'FETCH_HEAD',
  );
  const [[start], ...commits] = history
    .split('\n')
    .reverse()
    .map((line) => line.split(/ (.*)/));
  pinned.git('checkout', '-q', start);
  for (const repo of [pinned, original]) repo.write(SETTINGS);
  console.log(`${start.slice(0, 8)} start: ${await pinAll(pinned)}`);

  const totals = { passed: 0, 'failed for a floating reference': 0, 'failed wrongly': 0 };
  for (const [commit, author] of commits) {
    await apply(pinned, commit);
    const { findings } = await runPinner(pinned, 'check');
    original.git('checkout', '-q', commit);
    const floating = (await runPinner(original, 'audit')).references.filter(({ status }) => status === 'floating');
    const wrong = findings.filter(
      ({ path, name }) => !floating.some((each) => each.path === path && each.name === name),
    );
    const verdict = Object.keys(totals)[findings.length === 0 ? 0 : wrong.length === 0 ? 1 : 2];
    totals[verdict] += 1;
    console.log(`${commit.slice(0, 8)} ${author}: ${verdict}`);
    for (const { path, name, message } of findings) console.log(`    ${path} ${name}: ${message}`);
    if (findings.length > 0) await pinAll(pinned);
  }
  console.log(
    Object.entries(totals)
      .map(([verdict, count]) => `${count} ${verdict}`)
      .join(', '),
  );
  process.exitCode = totals['failed wrongly'] > 0 ? 1 : 0;
} finally {
  for (const repo of [pinned, original]) repo.remove();
}
