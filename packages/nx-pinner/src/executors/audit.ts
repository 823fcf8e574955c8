import { audit } from 'pinner-core';
import type { Runner } from './batch';
import { type CommonOptions, coreOptions } from './options';
import { ReportSplitter } from './split-report';

export const asksUpstream = ({ outdated, verify }: CommonOptions): boolean => outdated === true || verify === true;

/** `outdated` and `verify` turn either executor into `pinner audit`, which writes nothing. */
export const runAudit: Runner<CommonOptions> = async (tasks, options, context) => {
  const { offline, outdated, verify } = options;
  const report = await audit({ ...coreOptions(tasks, options, context), offline, outdated, verify });
  return new ReportSplitter(tasks)
    .splitReport(report)
    .map((share) => ({ outcome: { command: 'audit', report: share } }));
};
