// `[sources]` for what the lock records behind each pin.
import { listDeepPins } from '../../lock/contents';
import { checkNestedSources } from '../../policy/nested';
import { judgesNestedSources, referenceViolation, showSetting, type Violation } from '../../policy/rules';
import type { Session } from '../scan/session';
import type { PolicyScan } from './policy-scans';

function checkScan({ workspace }: Session, { rules, references }: PolicyScan): Violation[] {
  if (!judgesNestedSources(rules.settings.config)) return [];
  return listDeepPins(workspace.files, references).flatMap(({ located, contents }) => {
    if (contents) return checkNestedSources(rules, located, contents);
    // Under the working tree's own settings, a missing record is drift.
    if (workspace.config.pinning.deep && workspace.has(located.place.path)) return [];
    const setting = 'pinning.deep';
    const message = `the lock does not record what it pulls in, and ${showSetting(rules, setting)} is set`;
    const hint = 'keep the records in the lock until the change to pinner.toml is merged';
    return referenceViolation(located, { setting, message, hint });
  });
}

export const checkRecordedSources = (session: Session, scans: readonly PolicyScan[]): Violation[] =>
  scans.flatMap((scan) => checkScan(session, scan));
