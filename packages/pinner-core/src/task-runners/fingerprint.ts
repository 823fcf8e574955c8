import { createHash } from 'node:crypto';
import { applyPolicy, policyFindings } from '../engine/enforce';
import { discoversDifferently } from '../engine/enforce/policy-scans';
import { createSession, findStart, openSession, readBaseRef } from '../engine/scan/session';
import { today } from '../host/environment';
import type { Options } from '../model/options';
import { expiredExemptions } from '../policy/exemptions';
import { policyKey } from '../policy/rules';
import { readSettings } from '../workspace/workspace';

/** The base's rules, and what it says of the files that only its settings look at: those are no task's inputs. */
async function bearingOfBase(options: Options): Promise<unknown[]> {
  const session = await openSession(options);
  const { workspace, bases } = session;
  if (bases.length === 0) return [];
  const unseen = bases.filter((each) => discoversDifferently(session, each));
  const policy = await applyPolicy(
    createSession(workspace, { env: options.env, projects: [...workspace.projects.folders] }, unseen),
    { references: [], sources: [] },
  );
  return [
    ...bases.map(policyKey),
    ...[...policyFindings(policy), ...policy.problems].map(({ path, line, name }) => [path, line, name]),
  ];
}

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
  const options = { path, config, base, env };
  const { location, configFile } = findStart(options);
  const settings = await readSettings(location.root, configFile);
  const expired = expiredExemptions(settings, today()).map(({ line, column }) => [line, column]);
  const ofBase = readBaseRef(options) === undefined ? [] : await bearingOfBase(options);
  return createHash('sha256')
    .update(JSON.stringify([expired, ofBase]))
    .digest('hex');
}
