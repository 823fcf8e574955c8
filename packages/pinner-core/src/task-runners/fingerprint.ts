import { applyPolicy, policyFindings } from '../engine/enforce';
import { discoversDifferently, scanForPolicy } from '../engine/enforce/policy-scans';
import { createSession, findStart, openSession, readBaseRef, type Session } from '../engine/scan/session';
import { today } from '../host/environment';
import type { Options } from '../model/options';
import { findExpiredExemptions } from '../policy/exemptions';
import { listEcosystemsWithChecksums, policyKey } from '../policy/rules';
import { unique } from '../util/collections';
import { readSettings } from '../workspace/workspace';
import { sha256 } from '../util/digest';

/** The base's native locks are inputs of no task. So the checksums that differ from theirs go into the fingerprint. */
async function listChangedChecksums(session: Session): Promise<string[]> {
  const { workspace, options, bases } = session;
  const ecosystems = unique(
    [workspace, ...bases].flatMap(({ settings }) => listEcosystemsWithChecksums(settings.config)),
  );
  if (ecosystems.length === 0) return [];
  const projects = [...workspace.projects.folders];
  const narrowed = createSession(workspace, { ...options, ecosystems, projects }, bases);
  const scans = await scanForPolicy(narrowed, await narrowed.scanner.scan(workspace.paths, 'workspace'));
  const { compareWithBase } = await import('../engine/enforce/checksums');
  return (await compareWithBase(narrowed, scans)).map(({ siteId }) => siteId);
}

/**
 * What the base commit adds to the fingerprint: its rules, and its findings in the files that only its settings
 * discover. Those files are not inputs of any task.
 */
async function listBaseInputs(options: Options): Promise<unknown[]> {
  const session = await openSession(options);
  const { workspace, bases } = session;
  const changedChecksums = await listChangedChecksums(session);
  if (bases.length === 0) return changedChecksums;
  const rescanned = bases.filter((each) => discoversDifferently(session, each));
  const policy = await applyPolicy(
    createSession(workspace, { env: options.env, projects: [...workspace.projects.folders] }, rescanned),
    { references: [], sources: [] },
  );
  return [
    ...changedChecksums,
    ...bases.map(policyKey),
    ...[...policyFindings(policy), ...policy.problems].map(({ path, line, name }) => [path, line, name]),
  ];
}

/**
 * A hash of everything besides files that the result of `check` depends on: the base commit's rules and keys, the
 * checksums that differ from the base's, and which exemptions have expired. A task runner adds it to the hash of a cached
 * check. It is the same on every machine and for every project. A base with the same policy and checksums as the working
 * tree gives the same hash as no base.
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
  const expired = findExpiredExemptions(settings, today()).map(({ line, column }) => [line, column]);
  const baseInputs = readBaseRef(options) === undefined ? [] : await listBaseInputs(options);
  return sha256(JSON.stringify([expired, baseInputs]));
}
