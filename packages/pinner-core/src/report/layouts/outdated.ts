// The table of `audit --outdated`: a row for each dependency and pin.
import { shortenCommit } from '../../model/contents';
import type { Finding, Report, ReportedReference } from '../../model/report';
import { parseImage } from '../../targets/image-name';
import { compareText, groupBy } from '../../util/collections';
import { labelsAgree } from '../../versioning/labels';
import { type Block, sentences, showPlace } from '../blocks';
import { nameDependency, shortenDigests, withoutName } from '../wording';

/** A tag alone, unless both sides have the same one. */
function showPins(reference: ReportedReference, { wanted = '', wantedRef }: Finding): string[] {
  const { name, pinned = '', ref } = reference;
  const sides = [[pinned, ref] as const, [wanted, wantedRef] as const].map(([value, label]) => {
    const { tag = label, digest } = parseImage(value) ?? {};
    return { tag, id: digest ?? shortenCommit(withoutName(value, name)) };
  });
  const isAmbiguous = pinned !== wanted && sides[0]?.tag === sides[1]?.tag;
  return sides.map(({ tag, id }) => (tag === undefined ? id : isAmbiguous ? `${tag} (${id})` : tag));
}

export function layOutOutdated({ references, findings }: Report): Block[] {
  const bySite = new Map(references.map((each) => [`${showPlace(each)} ${each.name}`, each]));
  const outdated = findings.flatMap((finding) => {
    const reference = finding.kind === 'outdated' ? bySite.get(`${showPlace(finding)} ${finding.name}`) : undefined;
    if (!reference) return [];
    const [pinned = '', wanted = ''] = shortenDigests(showPins(reference, finding).join('\n')).split('\n');
    const inside = finding.wanted === reference.pinned ? '-' : wanted;
    // An action's tag `v1` is shown as the release that it stands for.
    const newest =
      (finding.wantedRef && labelsAgree(finding.wantedRef, finding.newest ?? '')
        ? finding.wantedRef
        : finding.newest) ?? '-';
    return { finding, cells: [nameDependency(reference), reference.ecosystem, pinned, inside, newest] };
  });
  const rows = [...groupBy(outdated, ({ cells }) => cells.join('\0'))]
    .sort(([a], [b]) => compareText(a, b))
    .flatMap(([, [first, ...others]]) =>
      first
        ? [[...first.cells, showPlace(first.finding) + (others.length > 0 ? ` and ${others.length} more` : '')]]
        : [],
    );
  const advice =
    '`pinner pin --update NAME` takes the wanted one, the newest within the originally requested range. With `--latest` it takes the newest of all.';
  return [
    { type: 'columns', head: ['Dependency', 'Ecosystem', 'Pinned', 'Wanted', 'Newest', 'Where'], rows },
    sentences(rows.length > 0 && advice),
  ];
}
