// The sentences that end a command's output.
import type { Report } from '../model/report';
import { groupBy } from '../util/collections';
import { type Block, type Sentence, sentences } from './blocks';
import { STATUS_STYLES } from './listing';
import { count } from './style';

export const countBaseline = ({ references }: Report): number => references.filter(({ baseline }) => baseline).length;

/** For example `5 references: 2 pinned, 3 allowed (1 in the baseline).` */
export function showTotals(report: Report): string {
  const byStatus = groupBy(report.references, ({ status }): string => status);
  const baseline = countBaseline(report);
  const parts = Object.keys(STATUS_STYLES).flatMap((status) => {
    const note = status === 'allowed' && baseline > 0 ? ` (${baseline} in the baseline)` : '';
    return byStatus.has(status) ? [`${byStatus.get(status)?.length} ${status}${note}`] : [];
  });
  return `${[count(report.references.length, 'reference'), parts.join(', ')].filter(Boolean).join(': ')}.`;
}

function describeNotChecked({ notChecked = [] }: Report): Sentence | undefined {
  const parts = notChecked.map(({ ecosystem, files, reason }) => `${ecosystem} (${count(files, 'file')}, ${reason})`);
  return parts.length === 0 ? undefined : { lead: { style: 'yellow', text: 'Not checked:' }, text: parts.join(', ') };
}

/** The verdict of `check` or `audit`, what to do about it, and what the run did not read. */
export function describeResult(report: Report): Block {
  const { findings } = report;
  const fixable = findings.filter((finding) => finding.fixable).length;
  const which = fixable < findings.length ? `${fixable} of them` : fixable === 1 ? 'it' : 'them';
  const lead: Sentence['lead'] =
    findings.length === 0
      ? { style: 'green', text: 'No findings.' }
      : { style: 'red', text: `${count(findings.length, 'finding')}.` };
  // A plain `pin` would pin the whole baseline too.
  const command = countBaseline(report) > 0 ? '`pinner pin NAME-OR-PATH`' : '`pinner pin`';
  return sentences(
    { lead, text: showTotals(report) },
    report.installed !== undefined && `Compared ${count(report.installed, 'installed package')} with the lock.`,
    fixable > 0 && `Run ${command} to fix ${which}.`,
    describeNotChecked(report),
  );
}
