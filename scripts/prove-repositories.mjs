// Usage: npm run prove -- [--keep] [--verbose] FOLDER...
// Pins a copy of each folder against a loopback registry that answers for any name, with `pin --prove`. Exits 1 if the
// proof finds harm, if `pin` fails in another way, or if `check` fails afterwards.
import { appendFileSync, cpSync, existsSync } from 'node:fs';
import { basename, delimiter, join, resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { EVERY_ECOSYSTEM } from '../bench/support/monorepo.mjs';
import { printTable } from '../bench/support/measure.mjs';
import { AnyRegistry } from '../testing/any-registry.mjs';
import { CHECKOUT, Scratch } from '../testing/workspace.mjs';

const { values: options, positionals: folders } = parseArgs({
  allowPositionals: true,
  options: {
    keep: { type: 'boolean' },
    verbose: { type: 'boolean' },
  },
});

const OPT_IN = EVERY_ECOSYSTEM['pinner.toml'];

const PATH = [process.env.PATH, join(CHECKOUT, '.tools/conda/bin')].join(delimiter);

const log = (text) => console.error(text);

const showProblem = ({ path = '', line, name = '', message }) =>
  `  ${[path, line].filter(Boolean).join(':')} ${name}: ${message.replaceAll('\n', '\n      ')}`;

async function runPinner(repo, ...args) {
  const { stdout, output } = await repo.pinner(...args, '--format', 'json');
  if (!stdout.startsWith('{')) throw new Error(output);
  return { errors: [], proofs: [], rewrites: [], ...JSON.parse(stdout) };
}

/** The registry cannot make up everything, such as a commit or a tool's release. Those references are exempted. */
function exempt(repo, errors) {
  const escapeGlob = (text) => text.replace(/[*?[\]{}()!]/g, '\\$&');
  for (const { ecosystem, name, path } of errors) {
    const fields = Object.entries({ ecosystem, name: name || '*', path: escapeGlob(path) });
    const lines = fields.map(([key, value]) => `${key} = ${JSON.stringify(value)}`);
    appendFileSync(repo.path('pinner.toml'), `\n[[allow_floating]]\n${lines.join('\n')}\n`);
  }
}

async function pinAndProve(repo) {
  const first = await runPinner(repo, 'pin', '--prove');
  const unresolved = first.errors.filter(({ code, ecosystem, path }) => code === 'resolve' && ecosystem && path);
  if (unresolved.length === 0) return { ...first, unresolved };
  exempt(repo, unresolved);
  return { ...(await runPinner(repo, 'pin', '--prove')), unresolved };
}

/** The subfolders that module sources name, such as `modules/net` in `org/name/aws//modules/net`. */
async function listModuleFolders(repo) {
  const { stdout } = await repo.run('git', ['grep', '--untracked', '-hw', 'source', '--', '*.tf', '*.tofu', '*.hcl']);
  return [...stdout.matchAll(/\w\/\/([\w-]+(?:[./][\w-]+)*)/g)].map(([, folder]) => folder);
}

async function examine(repo) {
  if (!existsSync(repo.path('pinner.toml'))) repo.write({ 'pinner.toml': OPT_IN });
  const registry = new AnyRegistry((await runPinner(repo, 'explain', '*')).references, await listModuleFolders(repo));
  try {
    Object.assign(repo.env, await registry.start());
    const { errors, findings, proofs, rewrites, references, unresolved } = await pinAndProve(repo);
    const checked = errors.length + findings.length > 0 ? { errors, findings } : await runPinner(repo, 'check');
    const failures = [...checked.errors, ...checked.findings];
    const unproved = proofs.filter(({ proved }) => !proved);
    for (const failure of failures) log(showProblem(failure));
    if (options.verbose) {
      for (const problem of unresolved) log(`unresolved${showProblem(problem)}`);
      for (const { path, command, reason } of unproved)
        log(`unproved${showProblem({ path, name: command, message: reason })}`);
    }
    return {
      pinned: rewrites.length,
      unpinnable: references.filter(({ status }) => status === 'unpinnable').length,
      unresolved: unresolved.length,
      proved: proofs.length - unproved.length,
      'not proved': unproved.length,
      failures: failures.length,
    };
  } finally {
    registry.close();
  }
}

const rows = [];
for (const folder of folders) {
  const repo = new Scratch({}, { PATH, CHECKPOINT_DISABLE: '1' });
  log(`${folder}${options.keep ? ` in ${repo.root}` : ''}`);
  try {
    cpSync(folder, repo.root, { recursive: true, verbatimSymlinks: true, filter: (path) => basename(path) !== '.git' });
    rows.push({ folder: basename(resolve(folder)), ...(await examine(repo)) });
  } finally {
    if (!options.keep) repo.remove();
  }
}
if (rows.length === 0) log('Usage: npm run prove -- [--keep] [--verbose] FOLDER...');
else printTable(Object.keys(rows[0]), rows.map(Object.values));
process.exitCode = rows.length === 0 ? 2 : rows.some(({ failures }) => failures > 0) ? 1 : 0;
