// The parts of uv.lock that describe the local projects. They are a small share of a lock, and are parsed alone.
import type { SourceFile } from '../../../model/text';
import { dig, remember } from '../../../util/collections';
import { folderOf } from '../../../util/paths';
import type { Manifest } from '../manifest';
import { NativeLock } from './native-lock';

type Section = SourceFile & { readonly start: number };

const sectionsByLock = new WeakMap<NativeLock, ReadonlyMap<string, Section>>();

/** Each local `[[package]]` by its folder, and the head of the lock under the empty key. */
function splitLock({ file: { path, text } }: NativeLock): Map<string, Section> {
  const starts = [0, ...[...text.matchAll(/^\[\[package\]\]/gm)].map(({ index }) => index)];
  return new Map(
    starts.flatMap((start, index) => {
      const section = { path, start, text: text.slice(start, starts[index + 1]) };
      return (index === 0 ? [''] : new NativeLock(section).folders()).map((folder) => [folder, section] as const);
    }),
  );
}

/** The part of the lock that describes a project. A root that is not a package has its groups in the head. */
export function findSection(lock: NativeLock, manifest: Manifest): Section | undefined {
  const folder = folderOf(manifest.path);
  const isHead = dig(manifest.project?.data, 'project') === undefined && folder === folderOf(lock.file.path);
  return remember(sectionsByLock, lock, () => splitLock(lock)).get(isHead ? '' : folder);
}
