// Warns of the exemptions and baseline entries that match nothing. Each would allow a future reference unnoticed.
import { matchBaseline } from '../../engine/scan/baseline';
import type { Scan } from '../../engine/scan/result';
import { type Session, widenSession } from '../../engine/scan/session';
import { ECOSYSTEMS } from '../../ecosystems';
import { baselinePath, readBaseline } from '../../lock/baseline';
import { isEnabled } from '../../model/ecosystem';
import type { Warning } from '../../model/report';
import { groupBy } from '../../util/collections';

/** Only a run that has read all that an exemption could match can tell that it matches nothing. */
export function warnOfUnusedExemptions(session: Session, scan: Scan): Warning[] {
  const [{ config, settings }, { scanner }] = [session.workspace, session];
  if (widenSession(session) !== session || session.workspace.checkout.absent.size > 0) return [];
  const unread = ECOSYSTEMS.filter((each) => isEnabled(config, each) && !scanner.selects(each.name));
  return config.allow_floating.flatMap((exemption, index) => {
    const { ecosystem, name, path } = exemption;
    if (scan.matchedExemptions.has(exemption) || unread.some((each) => (ecosystem ?? each.name) === each.name))
      return [];
    const where = path === undefined ? '' : ` in ${[path].flat().join(', ')}`;
    const message = `the exemption for ${name} matches no ${ecosystem ? `${ecosystem} ` : ''}reference${where}: correct it, or remove it`;
    return { message, ...settings.placeOfKey('allow_floating', index, 'name') };
  });
}

export function warnOfUnusedBaselineEntries({ workspace, scope, scanner }: Session, scan: Scan): Warning[] {
  const byProject = groupBy(scan.references, ({ project }) => project);
  return [...scope.projects].flatMap((project) => {
    const { entries = [] } = readBaseline(workspace.files, project) ?? {};
    const scanned = entries.filter(({ ecosystem, path }) => scanner.selects(ecosystem) && scope.has(path));
    if (scanned.length === 0) return [];
    const { unused } = matchBaseline(byProject.get(project) ?? [], scanned, () => true);
    const message = 'the baseline lists references that no longer float: `pinner init` drops them';
    return unused.length > 0 ? { path: baselinePath(project), message } : [];
  });
}
