import { audit } from 'pinner-core';
import type { Runner } from './batch';
import { type CommonOptions, toCoreOptions } from './options';
import { ReportSplitter } from './split-report';

export const wantsAudit = ({ outdated, verify }: CommonOptions): boolean => outdated === true || verify === true;

/** `outdated` and `verify` turn either executor into `pinner audit`, which writes nothing. */
export const runAudit: Runner<CommonOptions> = async (tasks, options, context) => {
  const { offline, outdated, verify } = options;
  const report = await audit({ ...toCoreOptions(tasks, options, context), offline, outdated, verify });
  return new ReportSplitter(tasks)
    .splitReport(report)
    .map((taskReport) => ({ outcome: { command: 'audit', report: taskReport } }));
};
