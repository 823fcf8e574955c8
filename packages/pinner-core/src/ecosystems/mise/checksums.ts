// The checksums that `[mise] platforms` demands of mise.lock. `mise install --locked` itself demands only a URL.
import type { View } from '../../model/ecosystem';
import type { Checksums, RequiredChecksums } from '../../model/reference';
import type { SourceFile } from '../../model/text';
import { asString, dig, groupBy, isRecord } from '../../util/collections';
import { describeCommand } from '../shared/stale-lock';
import type { ToolRequest } from './config';
import { findLockPath, listLockKeys, readLock, toToolKey } from './native-lock';
import { toProjectFolder } from './stale-lock';

/** These backends leave the download to another program, so mise never sees its bytes. */
const WITHOUT_CHECKSUMS = /^(?:npm|pipx|cargo|go|gem|asdf|vfox|dotnet|spm)(?=:)|^(?:core:)?rust$/;
const CHECKSUM = /^\w+:[0-9a-f]{32,}$/i;
const OS_NAMES = new Map([
  ['darwin', 'macos'],
  ['win', 'windows'],
]);

const toKey = (name: string, version: string): string => `${toToolKey(name)}@${version.replace(/^v(?=\d)/, '')}`;

const listMembers = (table: unknown): [string, unknown][] => Object.entries(isRecord(table) ? table : {});

/** A platform's key is one quoted string, `"platforms.linux-x64"`, or two nested tables. */
function listChecksums(entry: unknown): { platform: string; checksum: string }[] {
  const quoted = listMembers(entry).filter(([key]) => key.startsWith('platforms.'));
  return [...listMembers(dig(entry, 'platforms')), ...quoted].flatMap(([key, download]) => {
    const checksum = asString(dig(download, 'checksum')) ?? '';
    return CHECKSUM.test(checksum) ? { platform: key.replace(/^platforms\./, ''), checksum } : [];
  });
}

export function readChecksums(lock: SourceFile): ReadonlyMap<string, Checksums> {
  const entries = listMembers(dig(readLock(lock), 'tools')).flatMap(([name, value]) =>
    [value].flat().map((entry) => ({ key: toKey(name, asString(dig(entry, 'version')) ?? ''), entry })),
  );
  return new Map(
    [...groupBy(entries, ({ key }) => key)].map(([key, same]) => {
      const byPlatform = groupBy(
        same.flatMap(({ entry }) => listChecksums(entry)),
        ({ platform }) => platform,
      );
      return [
        key,
        Object.fromEntries([...byPlatform].map(([platform, all]) => [platform, all.map(({ checksum }) => checksum)])),
      ];
    }),
  );
}

/** Why mise can lock no checksum for a tool. A short name, such as `poetry`, has its backend only in the lock. */
function explainMissingSupport(view: View<unknown>, tool: ToolRequest, lock: string): string | undefined {
  if (!tool.path.endsWith('.toml')) return 'mise locks no tool of .tool-versions; move it to mise.toml';
  const locked = listLockKeys(tool.name).flatMap((key) => dig(view.parse(lock, readLock), 'tools', key) ?? []);
  if (tool.isForTask && locked.length === 0) return "`mise lock` leaves out a task's tool; list it under [tools] too";
  const written = tool.backend ?? tool.name;
  const backend = written.includes(':') ? written : (asString(dig(locked[0], 'backend')) ?? written);
  const name = tool.hasPlugin ? 'plugin' : WITHOUT_CHECKSUMS.exec(backend)?.[0];
  return name && `mise's ${name} backend has no checksums; take the tool from aqua, github or http`;
}

/** A tool's `os` option lists systems, each alone or with an architecture, as in `macos/arm64`. */
function isInstalledOn({ options }: ToolRequest, platform: string): boolean {
  return [options.os ?? platform].flat().some((each) => {
    const [os = '', ...rest] = (asString(each) ?? '').split('/');
    return `${platform}-`.startsWith(`${[OS_NAMES.get(os) ?? os, ...rest].join('-')}-`);
  });
}

/** `reason` says why the tool is unpinnable, if it can have no checksum. */
export function findRequiredChecksums(
  view: View<unknown>,
  tool: ToolRequest,
  version: string,
): { checksums: RequiredChecksums; reason?: string } {
  const [lock, key, folder] = [findLockPath(view, tool.path), toKey(tool.name, version), toProjectFolder(tool.path)];
  const { platforms } = view.config.mise;
  const reason = explainMissingSupport(view, tool, lock);
  const hint = `${describeCommand(`mise lock --platform ${platforms.join()}`, folder)}, and commit ${lock}`;
  const checksums = {
    setting: 'mise.platforms',
    lock,
    key,
    platforms: platforms.filter((platform) => isInstalledOn(tool, platform)),
    // A lock that git ignores protects only this machine.
    locked: (view.isDiscovered(lock) && view.parse(lock, readChecksums)?.get(key)) || {},
    hint: reason === undefined ? hint : undefined,
  };
  return { checksums, reason };
}
