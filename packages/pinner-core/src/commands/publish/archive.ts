// A module's zip archive. The ledger records its digest and later runs build it again, so these bytes must never change.
import { posix } from 'node:path';
import { type Zippable, zipSync } from 'fflate';
import { MODULE_FORMAT } from '../../ecosystems';
import { PinnerError, type Problem } from '../../model/error';
import { compareText, groupBy, uniqueBy } from '../../util/collections';
import { folderOf, isWithin, joinPath, relativePath } from '../../util/paths';
import type { ModuleContent } from './module-content';

/** Where the archive has the modules that are called from outside the module's folder, by their repository paths. */
const CALLED_MODULES = '_modules';
const UNIX = 3;

/** What the module may use from beyond its archive. That works only where the whole repository is cloned. */
export function listOutsideUses({ folder, folders, uses }: ModuleContent): Omit<Problem, 'code'>[] {
  const isShipped = (reader: string, target: string): boolean =>
    folders.some((each) => isWithin(each, target) && !target.startsWith('..')) &&
    isWithin(folder, reader) === isWithin(folder, target);
  const outside = uses.flatMap(({ reads }) => reads).filter(({ place, target }) => !isShipped(place.path, target));
  const readErrors = [...groupBy(outside, ({ place }) => place.path).values()].flatMap((reads) => {
    const [first, ...others] = uniqueBy(reads, ({ target }) => target);
    if (!first) return [];
    const more = others.length > 0 ? ` and ${others.length} more` : '';
    return {
      ...first.place,
      message: `this file reads ${first.written}${more}, which an archive of ${folder} would lack`,
      hint: `put each file, or a symbolic link to it, into ${folderOf(first.place.path)}, and read it from there`,
    };
  });
  const callErrors = uses
    .flatMap(({ computedCalls }) => computedCalls)
    .map((place) => ({
      ...place,
      message: `this source is computed, so it may lead outside ${folder}`,
      hint: 'write the source out',
    }));
  return [...readErrors, ...callErrors];
}

export async function buildArchive({ folder, folders, files, configurations }: ModuleContent): Promise<Uint8Array> {
  const reader = await MODULE_FORMAT.load();
  const toArchivePath = (path: string): string =>
    isWithin(folder, path) ? relativePath(folder, path) : joinPath(CALLED_MODULES, path);
  const taken = folders.length > 1 && files.find(({ path }) => isWithin(joinPath(folder, CALLED_MODULES), path));
  if (taken) {
    const message = `the archive needs the folder ${CALLED_MODULES} for the modules that ${folder} calls`;
    throw new PinnerError({ code: 'config', path: taken.path, message, hint: 'rename that folder' });
  }
  const moved = new Map<string, Buffer>();
  for (const file of [...configurations.values()].flat()) {
    const text = reader.moveCalls(file, (target) => {
      if (isWithin(folder, file.path) === isWithin(folder, target)) return undefined;
      const path = posix.relative(`/${toArchivePath(folderOf(file.path))}`, `/${toArchivePath(target)}`);
      return /^\.\.(\/|$)/.test(path) ? path.replace(/^\.\.$/, '../') : `./${path}`;
    });
    if (text !== file.text) moved.set(file.path, Buffer.from(text));
  }
  const entries = files.map(({ path, content, isExecutable }): [string, Zippable[string]] => [
    toArchivePath(path),
    [moved.get(path) ?? content, { attrs: (isExecutable ? 0o100755 : 0o100644) * 2 ** 16 }],
  ]);
  // Zip stores local time, so a date that is given in local time is the same in every zone.
  const options = { level: 0, os: UNIX, mtime: new Date(2000, 0, 1, 12) } as const;
  return zipSync(Object.fromEntries(entries.sort(([a], [b]) => compareText(a, b))), options);
}
