// Copies some files of the workspace into a temporary folder, for a tool to read.
import { copyFileSync, mkdirSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { messageOf, PinnerError } from '../model/error';
import { isWithin, joinPath, leavesWorkspace } from '../util/paths';
import type { Disk } from './disk';

export interface StagedFiles {
  /** By path in the copy, the path in the workspace. A link is copied as what it leads to. */
  readonly inputs: ReadonlyMap<string, string>;
  /** By real path, texts that replace the workspace's. An undefined text leaves the file out. */
  readonly texts?: ReadonlyMap<string, string | undefined>;
  /** By path in the copy, the texts of further files. */
  readonly stubs?: ReadonlyMap<string, string>;
}

/** Fills the folder `copy`. It leaves out an input that does not exist, or that links out of the workspace. */
export function stageFiles(disk: Disk, copy: string, { inputs, texts, stubs = new Map() }: StagedFiles): void {
  const create = (path: string, write: (absolute: string) => void): void => {
    if (leavesWorkspace(path)) return;
    try {
      mkdirSync(dirname(join(copy, path)), { recursive: true });
      write(join(copy, path));
    } catch (error) {
      const message = `cannot be copied to ${copy}: ${messageOf(error)}`;
      throw new PinnerError({ code: 'write', path, message, hint: 'check TMPDIR' }, { cause: error });
    }
  };
  const stage = (target: string, source: string, parents: readonly string[]): void => {
    const real = disk.realPath(source);
    const text = texts?.get(real ?? source);
    if (text !== undefined) return create(target, (absolute) => writeFileSync(absolute, text));
    if (real === undefined || texts?.has(real)) return;
    const status = statSync(join(disk.root, real));
    if (status.isFile()) return create(target, (absolute) => copyFileSync(join(disk.root, real), absolute));
    // A link to a folder above it would never end.
    if (!status.isDirectory() || [...parents, source].some((each) => each !== real && isWithin(real, each))) return;
    for (const name of [...disk.names(real), ...disk.folders(real)])
      stage(joinPath(target, name), joinPath(real, name), [...parents, source]);
  };
  for (const [target, source] of inputs) stage(target, source, []);
  for (const [path, text] of stubs) create(path, (absolute) => writeFileSync(absolute, text));
}
