// The findings of `pinning.deep` that need no policy: a record that is missing, and under `strict` what floats.
import { type DeepPin, listDeepPins } from '../../lock/contents';
import type { Matching } from '../../lock/match';
import { listChains, showFloating } from '../../model/contents';
import { FIXED_BY_PIN, referenceFinding } from '../../model/finding';
import type { Finding, Report } from '../../model/report';
import { hasExpired } from '../../policy/exemptions';
import { listNestedExemptions } from '../../policy/nested';
import type { Scan } from '../scan/result';
import type { Session } from '../scan/session';

function findFloating(
  { workspace: { config }, scanner }: Session,
  scan: Scan,
  { located, contents = {} }: DeepPin,
): Finding[] {
  return listChains(contents).flatMap((chain) => {
    const exemptions = listNestedExemptions(located, chain, config);
    for (const rule of exemptions) scan.matchedExemptions.add(rule);
    if (!config.pinning.strict || !chain.use.floats || exemptions.some((each) => !hasExpired(each, scanner.today)))
      return [];
    const id = [located.id, ...[...chain.above, chain.use].map(({ name, requested }) => `${name}@${requested}`)].join(
      '>',
    );
    return referenceFinding(
      { ...located, id },
      {
        kind: 'strict',
        setting: 'pinning.strict',
        message: `something floats behind the pin, and pinning.strict is set: ${showFloating(chain)}`,
        hint: 'take a release that pins it, or name its source in an [[allow_floating]] rule',
      },
    );
  });
}

/** A pin that has no entry at all is drift already. */
function findUnrecorded({ located, contents }: DeepPin, matches: Matching['matches']): Finding[] {
  const { entry, isTrusted } = matches.get(located.id) ?? {};
  if (contents || !(entry || isTrusted || located.reference.isLockOptional)) return [];
  const message = 'the lock does not record its contents, and pinning.deep is set';
  return [referenceFinding(located, { kind: 'drift', setting: 'pinning.deep', message, ...FIXED_BY_PIN })];
}

export function contentsFindings(session: Session, scan: Scan, matches: Matching['matches']): Finding[] {
  return listDeepPins(session.workspace.files, scan.references).flatMap((pin) => [
    ...findUnrecorded(pin, matches),
    ...findFloating(session, scan, pin),
  ]);
}

/** Gives each reported reference its record. */
export function withContents<R extends Report['references'][number]>(
  { workspace }: Session,
  scan: Scan,
  references: readonly R[],
): R[] {
  const byId = new Map(
    listDeepPins(workspace.files, scan.references).map(({ located, contents }) => [located.id, contents]),
  );
  return references.map((each) => {
    const contents = byId.get(each.id ?? '');
    return contents ? { ...each, contents } : each;
  });
}
