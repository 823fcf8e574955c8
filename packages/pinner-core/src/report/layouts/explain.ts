// What `explain` prints. It shows digests in full.
import type { Explanation } from '../../commands/explain';
import { type Contents, listChains, showRecord, showUse } from '../../model/contents';
import { type Block, type Row, sentences } from '../blocks';
import { findingRow, referenceRow } from '../listing';
import { showRequest, showSubject } from '../wording';

/** A line for each thing that the pin pulls in, indented below what pulls it in. */
function describeContents(contents: Contents = {}): (readonly [string, string | undefined])[] {
  const uses = listChains(contents).map(({ above, use }) => {
    const notes = [use.floats && 'floats', showRecord(use)].filter(Boolean).join('; ');
    return ['uses', `${'  '.repeat(above.length)}${showUse(use)}${notes && `: ${notes}`}`] as const;
  });
  return [['recorded', contents.digest ?? contents.commit], ['not read', contents.unread], ...uses];
}

export function layOutExplanation({ references, findings }: Explanation): Block[] {
  if (references.length === 0) return [sentences('No reference has that name or path. `pinner audit` lists them all.')];
  const rows = references.map((reference): Row => {
    const { source, requested, pinned, ref, evidence, lock, rules } = reference;
    const facts = Object.entries({ source, requested: showRequest(requested), pinned, ref, evidence, lock });
    const details = [
      ...facts,
      ...describeContents(reference.contents),
      ...rules.map((rule) => ['rule', rule] as const),
    ].flatMap(([key, value]) => (value === undefined ? [] : [`${key.padEnd(10)} ${value}`]));
    return { ...referenceRow(reference), text: showSubject(reference), details };
  });
  return [{ type: 'rows', rows: [...rows, ...findings.map(findingRow)] }];
}
