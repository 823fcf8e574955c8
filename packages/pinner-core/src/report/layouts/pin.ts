// What `pin` prints.
import type { ChangeReport, LockChange, Proof, Rewrite } from '../../model/report';
import { groupBy } from '../../util/collections';
import { type Block, type Row, sentences, showPlace } from '../blocks';
import { listFindings, listReferences, VERBOSE_HINT } from '../listing';
import { count } from '../style';
import { showTotals } from '../totals';
import { about, shortenDigests, showRequest } from '../wording';
import { layOutUpdate } from './update';

const MAX_LISTED = 10;
const MAX_UNGROUPED_REWRITES = 40;

const limit = (items: readonly string[], verbose: boolean): readonly string[] =>
  verbose || items.length <= MAX_LISTED
    ? items
    : [...items.slice(0, MAX_LISTED), `and ${items.length - MAX_LISTED} more; --verbose lists all`];

function listRewrites(rewrites: readonly Rewrite[], verbose: boolean): Block[] {
  const rows = rewrites.map((rewrite): Row => {
    const text = shortenDigests(about(rewrite, `${showRequest(rewrite.from)} -> ${rewrite.to}`));
    return { ...rewrite, label: 'pinned', style: 'green', text };
  });
  const groups = [...groupBy(rows, ({ text }) => text).values()].flatMap((same) =>
    same.slice(0, 1).map((first) => ({ ...first, count: same.length })),
  );
  if (verbose || rows.length <= MAX_UNGROUPED_REWRITES || groups.length === rows.length)
    return [{ type: 'rows', rows }];
  return [{ type: 'groups', groups }, sentences(`Equal changes are grouped. ${VERBOSE_HINT}`)];
}

function describeLockChange(change: LockChange): string {
  const { path, from, to } = change;
  const text = from === undefined ? `${to} added` : to === undefined ? `${from} removed` : `${from} -> ${to}`;
  return `${path}: ${shortenDigests(about(change, text))}`;
}

/** A list for each reason, since one reason, such as a missing tool, often holds for many folders. */
function describeProofs(proofs: readonly Proof[], verbose: boolean): { lists: Block[]; verdict?: string } {
  if (proofs.length === 0) return { lists: [] };
  const unproved = proofs.filter(({ proved }) => !proved);
  const lists = [...groupBy(unproved, ({ reason = '' }) => reason)].map(([reason, group]): Block => {
    const places = group.map(({ path, command }) => (command === undefined ? path : `${path}: ${command}`));
    return { type: 'list', title: `not proved: ${reason}`, items: limit(places, verbose) };
  });
  const byTool = groupBy(
    proofs.filter(({ proved }) => proved),
    ({ command = '' }) => command.split(' ')[0],
  );
  const runs = [...byTool].map(([tool, group]) => `${count(group.length, 'run')} of ${tool}`);
  const proved = runs.length > 0 ? `Proved by ${runs.join(', ')}.` : 'Nothing was proved.';
  return { lists, verdict: proved + (unproved.length > 0 ? ` ${unproved.length} not proved.` : '') };
}

function describeWrites({ rewrites, changes }: ChangeReport, dryRun: boolean): string {
  const [pins, files] = [count(rewrites.length, 'reference'), count(changes.length, 'file')];
  if (changes.length === 0) return 'Nothing to change.';
  if (rewrites.length === 0) return `${dryRun ? 'Would write' : 'Wrote'} ${files}.`;
  return dryRun ? `Would pin ${pins} and write ${files}.` : `Pinned ${pins} and wrote ${files}.`;
}

export function layOutPin(report: ChangeReport, dryRun: boolean, verbose: boolean): Block[] {
  const { references, findings, rewrites, lockChanges = [], repairs = [], proofs = [] } = report;
  const failure = (text: string): Block => sentences({ lead: { style: 'red', text }, text: '' });
  if (findings.length > 0 && !report.keptGoing)
    return [...listFindings(report, verbose), failure(`${count(findings.length, 'finding')}. Nothing was written.`)];

  const failed = new Set(findings.map(({ path, name }) => `${path} ${name}`));
  const unpinnable = references.filter(
    ({ status, path, name }) => status === 'unpinnable' && !failed.has(`${path} ${name}`),
  );
  const repaired = repairs.map((each) => shortenDigests(`${showPlace(each)}: ${each.message}`));
  const { lists, verdict } = describeProofs(proofs, verbose);
  const left = `${count(findings.length, 'reference')} could not be pinned.`;
  return [
    ...listRewrites(rewrites, verbose),
    ...layOutUpdate(report, verbose),
    ...listReferences(unpinnable, verbose),
    { type: 'list', title: dryRun ? 'Would repair:' : 'Repaired:', items: limit(repaired, verbose) },
    { type: 'list', title: 'Changes to the lock:', items: limit(lockChanges.map(describeLockChange), verbose) },
    ...lists,
    // With `--keep-going`, these are the user's list of work, so none is left out.
    ...listFindings(report, true),
    sentences(
      verdict,
      { lead: { style: 'green', text: describeWrites(report, dryRun) }, text: showTotals(report) },
      findings.length > 0 && { lead: { style: 'red', text: left }, text: '' },
    ),
  ];
}
