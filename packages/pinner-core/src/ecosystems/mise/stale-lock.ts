// Finds the tools that `mise install --locked` would not find in mise.lock, and locks them.
import type { Defect, EditContext, View } from '../../model/ecosystem';
import { unlessBroken } from '../../model/error';
import type { Files } from '../../model/files';
import type { PinnableReference } from '../../model/reference';
import { asString, dig, groupBy, isRecord } from '../../util/collections';
import { folderOf, joinPath, nameOf } from '../../util/paths';
import { staleLockDefect } from '../shared/stale-lock';
import type { ToolRequest } from './config';
import { listLockKeys, LOCK, lockVersion, readLock, readLockedVersions, toOwnLockPath, toToolKey } from './native-lock';
import { matchesRequest, mayBeFullVersion } from './versions';

type ToolReference = PinnableReference<{ readonly tool: ToolRequest }>;

export interface Repair {
  readonly reference: ToolReference;
  /** Every request for the same tool that the same lock serves, including this one. */
  readonly siblings: readonly ToolRequest[];
}

/** Settings with which mise leaves out some tools, or the lock. */
const OPT_OUT = /\b(?:disable|enable)_tools\b|\blockfile[ \t]*=[ \t]*false/;

/** The folder that a configuration file is for: `a/.config/mise/config.ci.toml` is for `a`. */
export const toProjectFolder = (path: string): string =>
  `/${folderOf(toOwnLockPath(path))}`.replace(/(\/\.config)?(\/\.?mise)?$/, '').slice(1) || '.';

/** mise matches a request with a locked version as plain text, so `1.2` also takes 1.20.0. */
function isAnsweredBy({ request, versionAliases }: ToolRequest, version: string): boolean {
  const text = request.replace(/^prefix:/, '');
  const isAlias = dig(versionAliases, text) !== undefined || !(/^v?\d[\d.]*$/.test(text) || mayBeFullVersion(text));
  return isAlias || version.replace(/^v/i, '').startsWith(text.replace(/^v/i, ''));
}

/** The versions that a lock has for a tool. Undefined if the lock may have the tool under a name that is not known. */
function listVersions(files: Files, path: string, tool: ToolRequest): string[] | undefined {
  const tools = dig(files.parse(path, readLock), 'tools');
  const entries = Object.entries(isRecord(tools) ? tools : {});
  const names = [...listLockKeys(tool.name), tool.backend ?? tool.name];
  const own = entries.filter(([key]) => listLockKeys(tool.name).includes(key)).flatMap(([, value]) => value);
  const isRenamed = ([key, value]: [string, unknown]): boolean =>
    [key, ...[value].flat().map((entry) => dig(entry, 'backend'))].some((each) =>
      names.includes(asString(each)?.replace(/\[.*/s, '') ?? ''),
    );
  if (own.length === 0 && entries.some(isRenamed)) return undefined;
  return own.flatMap((entry) => asString(isRecord(entry) ? entry.version : entry) ?? []);
}

/** An empty lock only switches locking on, and one with a version of its format is from a later mise. */
function isComparable(files: Files, path: string): boolean {
  const lock = files.parse(path, readLock);
  return isRecord(lock) && isRecord(lock.tools) && !Object.keys(lock).some((key) => key.endsWith('version'));
}

function findDefect(view: View<unknown>, repair: Repair): Defect<Repair> | undefined {
  const { tool } = repair.reference.data;
  const path = toOwnLockPath(tool.path);
  if (tool.isForTask || 'os' in tool.options || !view.isDiscovered(path) || !isComparable(view, path)) return undefined;
  // Some versions of mise also look in mise.lock for the tools of an environment.
  const lists = [path, joinPath(folderOf(path), LOCK)].map((each) => listVersions(view, each, tool));
  if (lists.some((versions) => versions?.some((version) => isAnsweredBy(tool, version)) ?? true)) return undefined;
  const [{ name, request }, locked = []] = [tool, lists[0]];
  const cause =
    locked.length > 0 ? `it has ${name} ${locked.join(' and ')}, not ${request}` : `it lacks ${name}@${request}`;
  return staleLockDefect(tool, { path, command: 'mise lock', folder: toProjectFolder(tool.path) }, cause, repair);
}

export function findStaleLocks(view: View<ToolRequest[]>, references: readonly ToolReference[]): Defect<Repair>[] {
  const paths = [...view.own.keys()].filter((path) => path.endsWith('.toml'));
  const optedOut = new Set(paths.filter((path) => OPT_OUT.test(view.read(path)?.text ?? '')).map(toProjectFolder));
  // The lock's name stands for the environment, as in mise.ci.lock.
  const toKey = (tool: ToolRequest): string =>
    [toProjectFolder(tool.path), nameOf(toOwnLockPath(tool.path)), toToolKey(tool.name)].join('\0');
  const byTool = groupBy(
    paths.flatMap((path) => view.own.get(path) ?? []),
    toKey,
  );
  return references.flatMap((reference) => {
    const { tool } = reference.data;
    const siblings = byTool.get(toKey(tool)) ?? [];
    // Where two files for one folder name a tool, mise uses only one of them.
    const mayBeHidden = siblings.some(({ path, isForTask }) => path !== tool.path && !isForTask);
    if (mayBeHidden || optedOut.has(toProjectFolder(tool.path))) return [];
    return unlessBroken(() => findDefect(view, { reference, siblings })) ?? [];
  });
}

/** `changed` has the new version of each tool that this run rewrites. */
export async function repairLock(
  context: EditContext,
  { reference, siblings }: Repair,
  changed: ReadonlyMap<ToolRequest, string>,
): Promise<void> {
  const { tool } = reference.data;
  const version = changed.get(tool) ?? reference.pin?.value;
  const locked = readLockedVersions(context.after, tool);
  if (version === undefined || locked.some((each) => matchesRequest(each, version))) return;
  const isUsed = (each: string): boolean =>
    siblings.some((sibling) => matchesRequest(each, changed.get(sibling) ?? sibling.request));
  await lockVersion(
    context,
    tool,
    version,
    locked.find((each) => !isUsed(each)),
  );
}
