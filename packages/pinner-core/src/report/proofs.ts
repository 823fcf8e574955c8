// The text of what `pin --prove` proved, and of what it could not.
import type { Proof } from '../model/report';
import { groupBy } from '../util/collections';
import { safeLine } from '../util/safe-text';
import { count, type Paint } from './style';

const MAX_LISTED = 10;

/** A paragraph for each reason, since one reason, such as a missing tool, often holds for many folders. */
function listUnproved(unproved: readonly Proof[], paint: Paint): string[] {
  return [...groupBy(unproved, ({ reason = '' }) => reason)].flatMap(([reason, group]) => {
    const places = group.map(({ path, command }) => (command === undefined ? path : `${path}: ${command}`));
    const more = places.length > MAX_LISTED ? [`and ${places.length - MAX_LISTED} more; --format json lists all`] : [];
    return [
      `${paint('yellow', 'not proved:')} ${safeLine(reason)}`,
      ...[...places.slice(0, MAX_LISTED), ...more].map((line) => `    ${safeLine(line)}`),
    ];
  });
}

export function proofLines(proofs: readonly Proof[], paint: Paint): string[] {
  if (proofs.length === 0) return [];
  const unproved = proofs.filter(({ proved }) => !proved);
  const byTool = groupBy(
    proofs.filter(({ proved }) => proved),
    ({ command = '' }) => command.split(' ')[0],
  );
  const runs = [...byTool].map(([tool, group]) => `${count(group.length, 'run')} of ${tool}`);
  const summary = runs.length > 0 ? `${paint('green', 'Proved')} by ${runs.join(', ')}.` : 'Nothing was proved.';
  return [...listUnproved(unproved, paint), summary + (unproved.length > 0 ? ` ${unproved.length} not proved.` : '')];
}
