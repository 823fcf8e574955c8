import { parseArgs } from 'node:util';
import { type ChangeReport, type Outcome, pin, PinnerError } from 'pinner-core';
import { wantsAudit, runAudit } from './audit';
import { batchExecutor, type Runner, singleExecutor } from './batch';
import { failBatch } from './failed-batch';
import { type CommonOptions, toCoreOptions } from './options';
import { ReportSplitter } from './split-report';

interface PinOptions extends CommonOptions {
  readonly dryRun?: boolean;
  readonly update?: boolean | string;
  readonly to?: string | number;
  readonly latest?: boolean;
  readonly minAge?: string | number;
  readonly nextWave?: boolean;
  readonly prove?: boolean;
  readonly only?: readonly string[];
  readonly keepGoing?: boolean;
  readonly __unparsed__?: readonly string[];
}

/** Nx parses `--to=3.10` as the number 3.1, so a numeric value is read again from the raw command line. */
function readToOption({ to, __unparsed__: args = [] }: PinOptions): string | undefined {
  if (typeof to !== 'number') return to;
  const written = parseArgs({ args: [...args], options: { to: { type: 'string' } }, strict: false }).values.to;
  return typeof written === 'string' ? written : String(to);
}

/** Runs one `pin` for all the tasks, so each lookup is made once. Only `keepGoing` writes some projects without the rest. */
const runPin: Runner<PinOptions> = async (tasks, options, context) => {
  if (wantsAudit(options)) return runAudit(tasks, options, context);
  const { offline, dryRun, update, latest, minAge, nextWave, prove, keepGoing } = options;
  const splitter = new ReportSplitter(tasks);
  try {
    const whole = await pin({
      ...toCoreOptions(tasks, options, context),
      offline,
      dryRun,
      update,
      latest,
      minAge: minAge === undefined ? undefined : String(minAge),
      nextWave,
      prove,
      keepGoing,
      only: options.only?.length ? options.only : undefined,
      to: readToOption(options),
    });
    const toOutcome = (report: ChangeReport): Outcome => ({ command: 'pin', report, dryRun });
    const reports = splitter.splitChangeReport(whole);
    const wasRefused = whole.findings.length > 0 && !keepGoing;
    if (!wasRefused) return reports.map((report) => ({ outcome: toOutcome(report) }));
    const causes = reports.map((report) => (report.findings.length > 0 ? toOutcome(report) : undefined));
    return await failBatch(toOutcome(whole), causes, options, context);
  } catch (error) {
    if (!(error instanceof PinnerError)) throw error;
    const causes = splitter
      .splitByPath(error.problems)
      .map((problems) => (problems.length > 0 ? { problems } : undefined));
    return failBatch({ problems: error.problems }, causes, options, context);
  }
};

export const single = singleExecutor(runPin);
export const batch = batchExecutor(runPin);
