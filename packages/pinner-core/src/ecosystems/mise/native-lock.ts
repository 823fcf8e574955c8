// mise.lock holds versions and their downloads but not the requests, so it changes only when a version changes.
import type { EditContext } from '../../model/ecosystem';
import { resolveError } from '../../model/error';
import type { Files } from '../../model/files';
import { MISE_CONFIG, miseIsolationEnv } from '../../model/ports/mise';
import type { SourceFile, Span } from '../../model/text';
import { insert, replace } from '../../syntax/edits';
import { matchNewlines } from '../../syntax/lines';
import { parseToml, type TomlItem, tomlString } from '../../syntax/toml';
import { parseTomlData } from '../../syntax/toml-data';
import { asString, compareText, dig, isRecord, unique } from '../../util/collections';
import { ancestry, folderOf, joinPath, nameOf } from '../../util/paths';
import type { ToolRequest } from './config';
import { toIsolatedTool } from './isolate';

export const LOCK = 'mise.lock';
const SHORT_NAMES = new Map([
  ['nodejs', 'node'],
  ['golang', 'go'],
]);

/** mise locks a tool under its short name, even if the configuration uses a longer one. */
export const listLockKeys = (name: string): string[] =>
  unique([name, SHORT_NAMES.get(name) ?? name.replace(/^core:/, '')]);

export const toToolKey = (name: string): string => listLockKeys(name).at(-1) ?? name;

/** mise.test.toml has mise.test.lock, and the files of a conf.d share the lock beside that folder. */
export function toOwnLockPath(path: string): string {
  const folder = folderOf(path);
  if (nameOf(folder) === 'conf.d') return joinPath(folderOf(folder), LOCK);
  return joinPath(folder, `mise${/^\.?\w+(\..+)\.toml$/.exec(nameOf(path))?.[1] ?? ''}.lock`);
}

export const readLock = (file: SourceFile): unknown => parseTomlData(file, 'restore it from git, or run `mise lock`');

const isMonorepoRoot = (files: Files, folder: string): boolean =>
  [MISE_CONFIG, `.${MISE_CONFIG}`].some((name) =>
    /monorepo_root[ \t]*=[ \t]*true/.test(files.read(joinPath(folder, name))?.text ?? ''),
  );

/** The path of a file's own lock, or else of the shared lock at the root of its mise monorepo. */
export function findLockPath(files: Files, path: string): string {
  const own = toOwnLockPath(path);
  const root = files.read(own) ? undefined : ancestry(folderOf(own)).find((folder) => isMonorepoRoot(files, folder));
  return root === undefined ? own : joinPath(root, nameOf(own));
}

export function readLockedVersions(files: Files, { path, name }: ToolRequest): string[] {
  const lock = files.parse(findLockPath(files, path), readLock);
  const entries = listLockKeys(name).flatMap((key) => dig(lock, 'tools', key));
  return entries.flatMap((entry) => asString(isRecord(entry) ? entry.version : entry) ?? []);
}

/** One locked version of a tool. The span includes its subtables. */
interface Entry extends Span {
  readonly version: Span;
  readonly platforms: readonly string[];
  /** True if the entry has download details: a checksum, a size or a URL. */
  readonly hasDownloads: boolean;
}

function findEntries(file: SourceFile, name: string, version: string): Entry[] {
  const tools = parseToml(file).items.filter(({ path }) => path[0] === 'tools');
  const key = listLockKeys(name).find((each) => tools.some(({ path }) => path[1] === each)) ?? name;
  const items = tools.filter(({ path }) => path[1] === key);
  const depthOf = ({ path }: TomlItem): number => (typeof path[2] === 'number' ? 3 : 2);
  return items.flatMap((item) => {
    const [string, depth] = [tomlString(item), depthOf(item)];
    if (string?.value !== version || (item.path[depth] ?? 'version') !== 'version') return [];
    const own = items.filter(({ path }) => depth === 2 || path[2] === item.path[2]);
    const keys = own.map(({ path }) => path.slice(depth).join('.'));
    return [
      {
        version: string,
        start: own[0]?.offset ?? 0,
        end: Math.max(...own.map(({ node }) => node.range[1])),
        platforms: unique(keys.flatMap((each) => /^platforms\.(\w[\w-]*)/.exec(each)?.[1] ?? [])),
        hasDownloads: keys.some((each) => !/^(version|backend|options|env|$)/.test(each)),
      },
    ];
  });
}

/** The platforms for which a tool's own lock has the downloads of a version. */
function listPlatforms(files: Files, { path, name }: ToolRequest, version: string): string[] {
  const file = files.read(toOwnLockPath(path));
  return unique(file ? findEntries(file, name, version).flatMap(({ platforms }) => platforms) : []);
}

/** The entry that `mise lock` writes for one version of one tool. */
async function generateEntry(
  context: EditContext,
  tool: ToolRequest,
  version: string,
  platforms: readonly string[],
): Promise<string> {
  const { config, plugin } = toIsolatedTool(tool, version);
  if (plugin !== undefined) {
    throw resolveError(`only the plugin ${plugin} can renew ${LOCK}`, `run \`mise use ${tool.name}@${version}\``);
  }
  const results = await context.tools.run({
    commands: ['mise'],
    args: platforms.length > 0 ? ['lock', '--platform', platforms.join()] : ['lock'],
    files: new Map([[MISE_CONFIG, config]]),
    folder: '.',
    env: miseIsolationEnv,
    collect: [LOCK],
  });
  const file = { path: LOCK, text: results.get(LOCK) ?? '' };
  const entries = findEntries(file, tool.name, version);
  if (entries.length === 0) throw resolveError(`\`mise lock\` did not lock ${version}`, 'run it by hand to see why');
  return entries.map(({ start, end }) => file.text.slice(start, end)).join('\n\n');
}

/** Changes a tool's lock entries to another version. No checksum or URL of the old version remains. */
export async function updateEntries(context: EditContext, tool: ToolRequest, from: string, to: string): Promise<void> {
  const path = findLockPath(context.after, tool.path);
  if (path !== toOwnLockPath(tool.path)) {
    const hint = `run \`mise use ${tool.name}@${to}\` in ${folderOf(tool.path)}, then \`pinner pin\``;
    throw resolveError(`other projects share ${path}, and may still need ${from}`, hint);
  }
  const file = context.after.read(path);
  const entries = file ? findEntries(file, tool.name, from) : [];
  if (!file || !entries.some(({ hasDownloads }) => hasDownloads)) {
    context.edit(entries.map(({ version }) => replace(path, version, to)));
    return;
  }
  const platforms = unique(entries.flatMap((entry) => entry.platforms));
  const text = await generateEntry(context, tool, to, platforms);
  context.edit(
    entries.map((entry, index) => replace(file.path, entry, index > 0 ? '' : matchNewlines(file, text, entry.start))),
  );
  const renewed = listPlatforms(context.after, tool, to);
  if (!platforms.every((platform) => renewed.includes(platform)))
    context.warn(`${path} had downloads of ${tool.name} for more platforms: \`mise install\` on each adds them again`);
}

/** Adds a version of a tool to its own lock, for the platforms that the lock has. */
async function addEntry(context: EditContext, file: SourceFile, tool: ToolRequest, version: string): Promise<void> {
  const platforms = unique(
    [...file.text.matchAll(/^\[tools\..*platforms\.(\w[\w-]*)"?\]/gm)].map(([, name = '']) => name),
  );
  const text = await generateEntry(context, tool, version, platforms);
  const key = toToolKey(tool.name);
  const next = [...file.text.matchAll(/^\[\[tools\.("?)(.*)\1\]\]/gm)].find(
    ([, , name = '']) => compareText(name, key) > 0,
  );
  const added = next ? `${text}\n\n` : `${file.text.endsWith('\n') ? '' : '\n'}\n${text}\n`;
  context.edit([insert(file.path, next?.index ?? file.text.length, matchNewlines(file, added))]);
  // A lock in the oldest format cannot have a second entry for a tool. This throws for it.
  context.after.parse(file.path, readLock);
}

/** Locks a version that the tool's own lock lacks, in place of `unused` if that is given. */
export async function lockVersion(
  context: EditContext,
  tool: ToolRequest,
  version: string,
  unused?: string,
): Promise<void> {
  const path = toOwnLockPath(tool.path);
  const file = context.after.read(path);
  if (!file) return;
  const needsUrl =
    (tool.backend ?? tool.name).startsWith('http:') ||
    (unused !== undefined && listPlatforms(context.after, tool, unused).length > 0);
  // The projects of a monorepo share the lock at its root, and one of them may need the old version.
  if (unused === undefined || isMonorepoRoot(context.after, folderOf(path)))
    await addEntry(context, file, tool, version);
  else await updateEntries(context, tool, unused, version);
  if (needsUrl && listPlatforms(context.after, tool, version).length === 0) {
    const message = `${path} needs the download of ${tool.name}@${version}, and \`mise lock\` does not give it`;
    throw resolveError(message, 'run `mise install`, then `pinner pin`');
  }
}
