// Measures whole processes, their children included, with GNU time.
import { existsSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { run } from '../../testing/workspace.mjs';

const TIME = '/usr/bin/time';

const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

function toMedians(results) {
  const medians = ['cpu', 'wall', 'megabytes'].map((key) => [key, median(results.map((result) => result[key]))]);
  return { ...results.at(-1), ...Object.fromEntries(medians) };
}

/** One run: seconds of CPU and of wall time, the peak MB of its largest process, its exit code and its output. */
async function measureOnce(command, args, { env = process.env, ...options } = {}) {
  if (!existsSync(TIME)) throw new Error("the benchmarks need GNU time: install Debian's package `time`");
  const folder = mkdtempSync(join(tmpdir(), 'pinner-time-'));
  // bash reports milliseconds, where GNU time rounds to hundredths.
  const script = `TIMEFORMAT='%U %S %R'; { time "$@" 2>&3; } 3>&2 2>"${folder}/times"`;
  const timed = [
    '--norc',
    '-c',
    script,
    'bash',
    TIME,
    '-q',
    '-f',
    '%M',
    '-o',
    join(folder, 'memory'),
    command,
    ...args,
  ];
  // Extra certificates add about 100 ms to each start of Node.
  const result = await run('bash', timed, { ...options, env: { ...env, NODE_EXTRA_CA_CERTS: undefined, LC_ALL: 'C' } });
  const [user, system, wall] = readFileSync(join(folder, 'times'), 'utf8').split(' ').map(Number);
  const megabytes = Number(readFileSync(join(folder, 'memory'), 'utf8')) / 1024;
  rmSync(folder, { recursive: true });
  return { ...result, cpu: user + system, wall, megabytes };
}

/** The medians of several runs. A run that ends with another exit code than `codes` is an error, not a figure. */
export async function measure(command, args, { runs = 5, codes = [0], before, ...options } = {}) {
  const results = [];
  while (results.length < runs) {
    await before?.();
    const result = await measureOnce(command, args, options);
    if (!codes.includes(result.code))
      throw new Error(`${command} ${args.join(' ')} exited ${result.code}\n${result.output.slice(0, 2000)}`);
    results.push(result);
  }
  return toMedians(results);
}

/** Like `measure`, for several programs that take turns. `programs` has the arguments of `measure` by name. */
export async function measureInTurns(programs, runs) {
  const results = Object.keys(programs).map(() => []);
  for (let run = 0; run < runs; run++) {
    for (const [index, [command, args, options]] of Object.values(programs).entries())
      results[index].push(await measure(command, args, { ...options, runs: 1 }));
  }
  return Object.fromEntries(Object.keys(programs).map((name, index) => [name, toMedians(results[index])]));
}

/** Prints rows as a Markdown table. */
export function printTable(head, rows) {
  for (const cells of [head, head.map(() => '---'), ...rows]) console.log(`| ${cells.join(' | ')} |`);
  console.log();
}
