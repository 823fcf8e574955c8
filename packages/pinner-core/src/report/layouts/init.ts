// What `init` prints: the files, what it found, and the next command.
import type { ChangeReport } from '../../model/report';
import { groupBy } from '../../util/collections';
import { nameOf } from '../../util/paths';
import { type Block, sentences } from '../blocks';
import { countBaseline, showTotals } from '../totals';

const MAX_FILES = 12;

function describeNextStep(report: ChangeReport): string {
  if (report.references.some(({ status }) => status === 'floating'))
    return 'Next: run `pinner pin` to pin what floats, or `pinner init --baseline` to allow it for now.';
  const later = countBaseline(report) > 0 ? ' Then pin the baseline step by step with `pinner pin NAME-OR-PATH`.' : '';
  return `Next: run \`pinner check\` in CI.${later}`;
}

function listFiles(paths: readonly string[], verbose: boolean): readonly string[] {
  if (verbose || paths.length <= MAX_FILES) return paths;
  return [...groupBy(paths, nameOf)].flatMap(([name, same]) =>
    same.length > 1 ? `${name} in ${same.length} folders` : same,
  );
}

export function layOutInit(report: ChangeReport, dryRun: boolean, verbose: boolean): Block[] {
  const { changes, references, suggestions = [] } = report;
  const [written, removed] = [true, false].map((stays) =>
    changes.filter(({ after }) => (after !== undefined) === stays).map(({ path }) => path),
  );
  const byEcosystem = [...groupBy(references, ({ ecosystem }) => ecosystem)].map(
    ([name, all]) => `${all.length} ${name}`,
  );
  return [
    { type: 'list', title: dryRun ? 'Would write:' : 'Wrote:', items: listFiles(written ?? [], verbose) },
    { type: 'list', title: dryRun ? 'Would remove:' : 'Removed:', items: listFiles(removed ?? [], verbose) },
    sentences(changes.length === 0 && 'Already set up.', ...suggestions),
    sentences(
      `Found ${showTotals(report)}`,
      byEcosystem.length > 1 && `By ecosystem: ${byEcosystem.join(', ')}.`,
      describeNextStep(report),
    ),
  ];
}
