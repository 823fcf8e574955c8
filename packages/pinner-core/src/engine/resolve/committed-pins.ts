// The pins that HEAD has for some references.
import { Commit } from '../../host/commit';
import { unlessBroken } from '../../model/error';
import { isPinnable, type LocatedPinnable } from '../../model/located';
import type { Pin } from '../../model/reference';
import { unique } from '../../util/collections';
import { joinPath } from '../../util/paths';
import { createSession, type Session } from '../scan/session';

/** By id. A reference that HEAD lacks, or has without a pin, is left out. */
export async function readCommittedPins(
  { workspace, env, options }: Session,
  references: readonly LocatedPinnable[],
): Promise<Map<string, Pin>> {
  const head = unlessBroken(() => new Commit(workspace.location.root, 'HEAD', env));
  if (!head) return new Map();
  const [committed, changed] = [new Set(head.list()), new Set(head.listChanged())];
  const paths = unique(references.map(({ reference }) => reference.path));
  // The sources are read again, and not the lock: under `trust_exact` a bot's commit has no entry.
  const texts = new Map(
    unique(paths.map((path) => workspace.files.realPath(path) ?? path)).flatMap((path) => {
      const inRepository = joinPath(head.prefix, path);
      if (!committed.has(inRepository)) return [[path, undefined]];
      return changed.has(inRepository) ? [[path, head.text(inRepository)] as [string, string | undefined]] : [];
    }),
  );
  const atHead = texts.size > 0 ? createSession(await workspace.withTexts(texts), options) : undefined;
  const found = atHead ? (await atHead.scanner.scan(atHead.workspace.paths, 'workspace')).references : references;
  return new Map(found.filter(isPinnable).flatMap(({ id, reference: { pin } }) => (pin ? [[id, pin]] : [])));
}
