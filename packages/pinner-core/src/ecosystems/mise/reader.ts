import type { EditContext, Reader, View } from '../../model/ecosystem';
import { type Problem, throwIfAny, toProblems } from '../../model/error';
import type { Files } from '../../model/files';
import type { Reference, SkippedReference } from '../../model/reference';
import { isCommit } from '../../targets/git-address';
import { changeProblemContext } from '../shared/change-problem';
import { findRequiredChecksums } from './checksums';
import { readMiseToml, readToolVersions, type ToolRequest, writeToolVersion } from './config';
import { readLockedVersions, updateEntries } from './native-lock';
import { findStaleLocks, type Repair, repairLock } from './stale-lock';
import { toolTarget } from './target';
import { isFullVersion, mayBeFullVersion } from './versions';

interface Data {
  readonly tool: ToolRequest;
  /** For reading mise.lock. */
  readonly files: Files;
}

const isToml = (path: string): boolean => path.endsWith('.toml');

function findReasonToSkip({ name, request }: ToolRequest): Pick<SkippedReference, 'state' | 'reason'> | undefined {
  if (/\{[{%]/.test(name + request)) return { state: 'unpinnable', reason: 'the version is a template; write it out' };
  if (request === 'system' || request.startsWith('path:'))
    return { state: 'allowed', reason: 'mise installs nothing for it' };
  const [, ref] = /^(?:ref|branch|tag|rev):(.*)/.exec(request) ?? [];
  if (isCommit(ref)) return { state: 'allowed', reason: 'it is built from an exact commit' };
  if (ref !== undefined)
    return { state: 'unpinnable', reason: 'it is built from a git ref; name a full commit, or a version' };
  const isChannel = /^(nightly|beta|master|main|tip|canary)$/.test(request);
  return isChannel
    ? { state: 'unpinnable', reason: `${request} is a channel with no versions; name a release` }
    : undefined;
}

/** Of several locked versions that match, mise takes the highest. */
function findLockedVersion({ tool, files }: Data): string | undefined {
  const target = toolTarget(tool);
  return readLockedVersions(files, tool)
    .sort((a, b) => a.localeCompare(b, 'en', { numeric: true }))
    .findLast((value) => mayBeFullVersion(value) && target.satisfies({ value }, tool.request));
}

/**
 * `1.7` may be a full version or a prefix. It counts as a pin once `pin` has looked it up and locked it. A bot moves it
 * to another release, so under `trust_exact` it is enough that the tool is known to have releases of that form.
 */
function isKnownRelease(view: View<ToolRequest[]>, tool: ToolRequest): boolean {
  const { name, path, request } = tool;
  if (view.isLocked(tool, request)) return true;
  if (!view.config.pinning.trust_exact) return false;
  const toForm = (version: string): string => version.replace(/\d+/g, '0');
  return view.listLockEntries(path).some((entry) => entry.name === name && toForm(entry.pinned) === toForm(request));
}

function toReference(view: View<ToolRequest[]>, tool: ToolRequest): Reference<Data> {
  const { name, path, span, request: written } = tool;
  const base = { name, path, span, written, coordinates: { type: 'mise', name } } as const;
  const skipped = findReasonToSkip(tool);
  if (skipped) return { ...base, ...skipped };
  const isExact = isFullVersion(written) || (mayBeFullVersion(written) && isKnownRelease(view, tool));
  const [pin, data] = [isExact ? { value: written } : undefined, { tool, files: view }];
  if (view.config.mise.platforms.length === 0) return { ...base, state: 'pinnable', pin, data };
  const { checksums, reason } = findRequiredChecksums(view, tool, pin?.value ?? findLockedVersion(data) ?? written);
  return reason === undefined
    ? { ...base, checksums, state: 'pinnable', pin, data }
    : { ...base, checksums, state: 'unpinnable', reason };
}

async function updateNativeLocks(context: EditContext<Data, Repair>): Promise<void> {
  const problems: Problem[] = [];
  for (const { reference, pin } of context.changes) {
    const locked = findLockedVersion(reference.data);
    // mise keeps no lock for .tool-versions.
    if (locked === undefined || locked === pin.value || !isToml(reference.path)) continue;
    await updateEntries(context, reference.data.tool, locked, pin.value).catch((error: unknown) => {
      problems.push(...toProblems(error, changeProblemContext(context, reference)));
    });
  }
  const changed = new Map(context.changes.map(({ reference, pin }) => [reference.data.tool, pin.value]));
  for (const repair of context.repairs) {
    await repairLock(context, repair, changed).catch((error: unknown) => {
      problems.push(...toProblems(error, changeProblemContext(context, repair.reference)));
    });
  }
  throwIfAny(problems);
}

export const reader: Reader<ToolRequest[], Data, Repair> = {
  extract: (file) => (isToml(file.path) ? readMiseToml(file) : readToolVersions(file)),
  link(view) {
    const references = [...view.own.values()].flat().map((tool) => toReference(view, tool));
    const lockable = references.flatMap((each) => (each.state === 'pinnable' && isToml(each.path) ? each : []));
    return { references, defects: findStaleLocks(view, lockable) };
  },
  target: ({ data }) => toolTarget(data.tool),
  nativeVersion: ({ data }) => findLockedVersion(data),
  rewrite: ({ reference, pin }) => ({ edits: writeToolVersion(reference.data.tool, pin.value) }),
  afterRewrite: updateNativeLocks,
};
