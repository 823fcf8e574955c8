import { BUNDLE_FILE_NAMES, storeFolder } from '../../attestation/store';
import { isPinnable, type LocatedReference } from '../../model/located';
import type { PinOptions } from '../../model/options';
import { type PolicyResult, requiresAttestations } from '../enforce';
import { scanForPolicy } from '../enforce/policy-scans';
import type { Network } from '../resolve/network';
import { createSession, type Session } from '../scan/session';
import type { Draft } from './draft';
import type { Plan } from './plan';

function removeUnusedBundles({ workspace, scope, scanner }: Session, used: ReadonlySet<string>, draft: Draft): void {
  for (const project of [...scope.projects].filter((each) => scope.hasAllFiles(each))) {
    const stored = scanner.ecosystems.flatMap(({ name }) =>
      workspace.files.list(storeFolder(project, name), BUNDLE_FILE_NAMES),
    );
    for (const path of stored) if (!used.has(path)) draft.remove(path);
  }
}

/** A JSON file has no comment for a commit's tag, so only this run can compare the tag that it resolved with a ledger. */
function withResolvedLabels(references: readonly LocatedReference[], decisions: Plan['decisions']): LocatedReference[] {
  const pins = new Map(decisions.map(({ located, pin }) => [located.id, pin]));
  return references.map((located) => {
    if (!isPinnable(located) || !located.reference.pin) return located;
    const { pin } = located.reference;
    const label = pin.label ?? pins.get(located.id)?.label;
    return { ...located, reference: { ...located.reference, pin: { ...pin, label } } };
  });
}

/** Drafts the attestation bundles that the planned tree needs, and the removal of those that it does not. */
export async function draftAttestations(
  session: Session,
  { scan, draft, decisions }: Plan,
  network: Network,
  options: PinOptions,
): Promise<PolicyResult> {
  if (!requiresAttestations(session)) {
    removeUnusedBundles(session, new Set(), draft);
    return { violations: [], problems: [] };
  }
  const { workspace, bases } = session;
  const planned = createSession(await workspace.withTexts(new Map(draft.texts)), options, bases);
  const decided = new Set(decisions.map(({ located }) => located.id));
  const { draftBundles } = await import('./attestation-bundles');
  const { result, paths } = await draftBundles(
    workspace.files,
    await scanForPolicy(planned, { ...scan, references: withResolvedLabels(scan.references, decisions) }),
    new Set(
      scan.references
        .filter(({ id }) => !decided.has(id))
        .filter(isPinnable)
        .map(({ id }) => id),
    ),
    draft,
    network,
    options,
  );
  removeUnusedBundles(session, new Set(paths), draft);
  return result;
}
