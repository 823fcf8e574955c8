import { parseArgs } from 'node:util';
import { pin, PinnerError, type Problem } from 'pinner-core';
import { wantsAudit, runAudit } from './audit';
import { batchExecutor, type Runner, singleExecutor, type TaskOutcome } from './batch';
import { type CommonOptions, toCoreOptions } from './options';
import { ReportSplitter } from './split-report';

interface PinOptions extends CommonOptions {
  readonly dryRun?: boolean;
  readonly update?: boolean | string;
  readonly to?: string | number;
  readonly prove?: boolean;
  readonly __unparsed__?: readonly string[];
}

/** Nx parses `--to=3.10` as the number 3.1, so a numeric value is read again from the raw command line. */
function readToOption({ to, __unparsed__: args = [] }: PinOptions): string | undefined {
  if (typeof to !== 'number') return to;
  const written = parseArgs({ args: [...args], options: { to: { type: 'string' } }, strict: false }).values.to;
  return typeof written === 'string' ? written : String(to);
}

const BLOCKED_BY_OTHER_PROJECT: Problem = {
  code: 'write',
  message: 'nothing was written, since another project of this run cannot be pinned',
  hint: "fix what that project's task reports, or leave it out with --exclude",
};

const toFailure = (problems: readonly Problem[]): TaskOutcome => ({
  outcome: { problems: problems.length > 0 ? problems : [BLOCKED_BY_OTHER_PROJECT] },
});

/** Runs one `pin` for all the tasks, so each lookup is made once, and either every project is written or none is. */
const runPin: Runner<PinOptions> = async (tasks, options, context) => {
  if (wantsAudit(options)) return runAudit(tasks, options, context);
  const { offline, dryRun, update, prove } = options;
  const splitter = new ReportSplitter(tasks);
  try {
    const whole = await pin({
      ...toCoreOptions(tasks, options, context),
      offline,
      dryRun,
      update,
      prove,
      to: readToOption(options),
    });
    return splitter.splitChangeReport(whole).map((report) => {
      const isBlocked = whole.findings.length > 0 && report.findings.length === 0;
      return isBlocked ? toFailure([]) : { outcome: { command: 'pin', report, dryRun } };
    });
  } catch (error) {
    if (!(error instanceof PinnerError)) throw error;
    return splitter.splitByPath(error.problems).map(toFailure);
  }
};

export const single = singleExecutor(runPin);
export const batch = batchExecutor(runPin);
