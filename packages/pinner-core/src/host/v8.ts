/**
 * By major version of Node. In a run of a second or two, V8's optimising compilers cost more CPU than they save, so they
 * start later and do less. Node 24 would also grow its young generation by 70 MB. V8 complains of a flag that it does not
 * know, so a version that was not measured gets none.
 */
const FLAGS: Readonly<Record<string, string | undefined>> = {
  20: '--interrupt-budget=1500000 --no-turbo-inlining',
  24: '--invocation-count-for-maglev=2000 --invocation-count-for-turbofan=100000 --semi-space-growth-factor=1',
};

/** Node's own modules come compiled for V8's default flags, and load slowly once a flag is changed. */
const ALWAYS_USED = ['node:child_process', 'node:fs/promises', 'node:os'];

export function tuneForShortRuns(): void {
  const flags = FLAGS[parseInt(process.versions.node)];
  if (flags === undefined) return;
  for (const name of ALWAYS_USED) process.getBuiltinModule(name);
  process.getBuiltinModule('node:v8').setFlagsFromString(flags);
}
