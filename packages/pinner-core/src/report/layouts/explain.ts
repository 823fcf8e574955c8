// What `explain` prints. It shows digests in full.
import type { Explanation } from '../../commands/explain';
import { type Block, type Row, sentences } from '../blocks';
import { findingRow, referenceRow } from '../listing';
import { showRequest, showSubject } from '../wording';

export function layOutExplanation({ references, findings }: Explanation): Block[] {
  if (references.length === 0) return [sentences('No reference has that name or path. `pinner audit` lists them all.')];
  const rows = references.map((reference): Row => {
    const { source, requested, pinned, ref, evidence, lock, rules } = reference;
    const facts = Object.entries({ source, requested: showRequest(requested), pinned, ref, evidence, lock });
    const details = [...facts, ...rules.map((rule) => ['rule', rule] as const)].flatMap(([key, value]) =>
      value === undefined ? [] : [`${key.padEnd(10)} ${value}`],
    );
    return { ...referenceRow(reference), text: showSubject(reference), details };
  });
  return [{ type: 'rows', rows: [...rows, ...findings.map(findingRow)] }];
}
