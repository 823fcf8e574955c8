import { parseArgs } from 'node:util';
import { pin, PinnerError, type Problem } from 'pinner-core';
import { asksUpstream, runAudit } from './audit';
import { batchExecutor, type Runner, singleExecutor, type Verdict } from './batch';
import { type CommonOptions, coreOptions } from './options';
import { ReportSplitter } from './split-report';

interface PinOptions extends CommonOptions {
  readonly dryRun?: boolean;
  readonly update?: boolean | string;
  readonly to?: string | number;
  readonly __unparsed__?: readonly string[];
}

/** Nx reads `--to=3.10` as the number 3.1, so a number is taken again from the command line. */
function versionOf({ to, __unparsed__: args = [] }: PinOptions): string | undefined {
  if (typeof to !== 'number') return to;
  const written = parseArgs({ args: [...args], options: { to: { type: 'string' } }, strict: false }).values.to;
  return typeof written === 'string' ? written : String(to);
}

const HELD_BACK: Problem = {
  code: 'write',
  message: 'nothing was written, since another project of this run cannot be pinned',
  hint: "fix what that project's task reports, or leave it out with --exclude",
};

const failed = (problems: readonly Problem[]): Verdict => ({
  outcome: { problems: problems.length > 0 ? problems : [HELD_BACK] },
});

/** One `pin` for all the tasks: each thing is looked up once, and all of them are written or none. */
const runPin: Runner<PinOptions> = async (tasks, options, context) => {
  if (asksUpstream(options)) return runAudit(tasks, options, context);
  const { offline, dryRun, update } = options;
  const shares = new ReportSplitter(tasks);
  try {
    const whole = await pin({
      ...coreOptions(tasks, options, context),
      offline,
      dryRun,
      update,
      to: versionOf(options),
    });
    return shares.splitChangeReport(whole).map((report) => {
      const heldBack = whole.findings.length > 0 && report.findings.length === 0;
      return heldBack ? failed([]) : { outcome: { command: 'pin', report, dryRun } };
    });
  } catch (error) {
    if (!(error instanceof PinnerError)) throw error;
    return shares.splitByPath(error.problems).map(failed);
  }
};

export const single = singleExecutor(runPin);
export const batch = batchExecutor(runPin);
