import type { ExecutorContext } from '@nx/devkit';
import { checkProjects, PinnerError, type ProjectReport } from 'pinner-core';
import { baseOf, currentInvocation, UNHASHABLE } from '../invocation';
import { PLUGIN } from '../plugin/options';
import { asksUpstream, runAudit } from './audit';
import { batchExecutor, type Runner, singleExecutor, type Task, type Verdict } from './batch';
import { type CommonOptions, coreOptions } from './options';
import { ReportSplitter } from './split-report';

/** An option in a target's configuration is hashed as text, so a pass would outlive what the text names. */
function refuseUnhashed(options: CommonOptions): void {
  const invocation = currentInvocation();
  const unhashed = invocation.nonce ? undefined : UNHASHABLE.find((name) => options[name]);
  const name = unhashed ?? (options.base !== undefined && options.base !== baseOf(invocation) ? 'base' : undefined);
  if (name === undefined) return;
  throw new PinnerError({
    code: 'usage',
    message: `Nx cannot tell when the result of the option ${name} changes, and this target is cached`,
    hint: `${name === 'base' ? 'set PINNER_BASE' : `pass --${name} on the command line`}, or give the target "cache": false`,
  });
}

function remedy({ project }: Task, { projectsConfigurations }: ExecutorContext): string | undefined {
  const targets = Object.entries(projectsConfigurations.projects[project]?.targets ?? {});
  const [name] = targets.find(([, { executor }]) => executor === `${PLUGIN}:pin`) ?? [];
  return name && `In this workspace, \`pinner pin\` is \`nx run ${project}:${name}\`.`;
}

function verdictOf(task: Task, reports: readonly ProjectReport[], context: ExecutorContext): Verdict {
  const problems = reports.flatMap((report) => report.problems);
  if (problems.length > 0) return { outcome: { problems } };
  const report = {
    references: reports.flatMap(({ references }) => references),
    findings: reports.flatMap(({ findings }) => findings),
    warnings: [...new Set(reports.flatMap(({ warnings }) => warnings))],
  };
  const fixable = report.findings.some((finding) => finding.fixable);
  return { outcome: { command: 'check', report }, note: fixable ? remedy(task, context) : undefined };
}

const runCheck: Runner<CommonOptions> = async (tasks, options, context) => {
  if (tasks.some(({ cached }) => cached)) refuseUnhashed(options);
  if (asksUpstream(options)) return runAudit(tasks, options, context);
  const shares = new ReportSplitter(tasks).splitProjectReports(
    await checkProjects(coreOptions(tasks, options, context)),
  );
  return tasks.map((task, index) => verdictOf(task, shares[index] ?? [], context));
};

export const single = singleExecutor(runCheck);
export const batch = batchExecutor(runCheck);
