import { createHash } from 'node:crypto';
import { expiredExemptions } from '../policy/exemptions';
import { demandsOf } from '../policy/rules';
import { seesOtherwise } from './dockets';
import type { Options } from './options';
import { applyPolicy } from './policy';
import { openSession, sessionOf } from './session';

/**
 * A hash of all that the verdict of `check` depends on besides files: the base's rules and keys, and which exemptions
 * have expired. A task runner adds it to the hash of a cached check. It is the same on every machine and for every
 * project, and a base with the working tree's own policy gives the same as no base.
 */
export async function fingerprint({
  path,
  config,
  base,
  env,
}: Pick<Options, 'path' | 'config' | 'base' | 'env'> = {}): Promise<string> {
  const session = await openSession({ path, config, base, env });
  const { workspace, scanner, bases } = session;
  const expired = expiredExemptions(workspace.settings, scanner.today).map(({ line, column }) => [line, column]);
  // Files that only the base's settings look at are no task's inputs, so what the base says of them is hashed here.
  const unseen = bases.filter((each) => seesOtherwise(session, each));
  const { findings, problems } = await applyPolicy(
    sessionOf(workspace, { env, projects: [...workspace.projects.folders] }, unseen),
    { references: [], sources: [] },
  );
  const faults = [...findings, ...problems].map((fault) => [fault.path, fault.line, fault.name]);
  return createHash('sha256')
    .update(JSON.stringify([expired, bases.map(demandsOf), faults]))
    .digest('hex');
}
