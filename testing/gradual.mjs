// Pins a repository as a team that adopts pinner would: a baseline first, and then one name or file at a time.

/**
 * `pinner(...args)` runs the command and returns its `code`, `stdout` and `output`. `check` must pass after each step.
 * `afterStep` is awaited after each `pin`, so that a real tool can judge the partly pinned tree. `variant` is any
 * number, and decides the order and whether names or paths are given.
 */
export async function pinGradually(pinner, { variant = 0, afterStep } = {}) {
  const succeed = async (...args) => {
    const { code, stdout, output } = await pinner(...args, '--format', 'json');
    if (code !== 0) throw new Error(`pinner ${args.join(' ')} exited ${code}\n${output.slice(0, 3000)}`);
    return JSON.parse(stdout);
  };
  await succeed('init', '--baseline');
  // A baseline does not cover a fault, such as a stale native lock. `pin` repairs that for the file that it is given.
  const { findings } = JSON.parse((await pinner('audit', '--format', 'json')).stdout);
  for (const { path } of findings.filter(({ kind }) => kind === 'drift')) await succeed('pin', path);
  for (let step = 0, before = Infinity; ; step++) {
    await succeed('check');
    const left = (await succeed('audit')).references.filter(({ baseline }) => baseline);
    if (left.length === 0) return step;
    if (left.length >= before) throw new Error(`the baseline does not shrink: ${JSON.stringify(left)}`);
    before = left.length;
    const { name, path } = left[(variant + step) % left.length];
    await succeed('pin', variant % 2 === 0 ? path : name);
    await afterStep?.();
  }
}
