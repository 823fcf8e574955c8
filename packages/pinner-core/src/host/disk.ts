import { isUtf8 } from 'node:buffer';
import { lstatSync, readdirSync, readFileSync, realpathSync, type Stats, statSync } from 'node:fs';
import { relative, sep } from 'node:path';
import { codeOf, messageOf, PinnerError } from '../model/error';
import { LIMITS } from '../model/limits';
import { remember } from '../util/collections';
import { folderOf, joinPath, leavesWorkspace, nameOf } from '../util/paths';

const NOT_FOUND_CODES = new Set(['ENOENT', 'ENOTDIR', 'ELOOP', 'ENAMETOOLONG', 'ERR_INVALID_ARG_VALUE']);

/** A tree of files: the working tree, or an `Overlay` of it. Paths are workspace paths. */
export interface Tree {
  /** The path with symbolic links resolved; undefined if nothing is there, or a link leads out of the workspace. */
  realPath(path: string): string | undefined;
  /** The text of a file, with its byte order mark; undefined for anything but a file. `path` is from `realPath`. */
  text(path: string): string | undefined;
  /** The names of a folder's entries other than subfolders. `folder` is from `realPath`. */
  names(folder: string): string[];
  /** The names of a folder's subfolders. `folder` is from `realPath`. */
  folders(folder: string): string[];
}

export const toPosix = (path: string): string => (sep === '/' ? path : path.replaceAll(sep, '/')) || '.';

export function ignoreNotFound<T>(path: string, action: () => T): T | undefined {
  try {
    return action();
  } catch (error) {
    if (error instanceof PinnerError) throw error;
    if (NOT_FOUND_CODES.has(codeOf(error) ?? '')) return undefined;
    throw unreadableError(path, `cannot be read: ${messageOf(error)}`, 'check its permissions', error);
  }
}

function unreadableError(path: string, message: string, hint: string, cause?: unknown): PinnerError {
  return new PinnerError({ code: 'parse', path, message, hint }, { cause });
}

/** Rejects text that is not UTF-8, since writing it back would corrupt it. The error says what was found instead. */
export function decode(path: string, content: Uint8Array): string {
  const bytes = Buffer.from(content.buffer, content.byteOffset, content.byteLength);
  if (isUtf8(bytes) && !bytes.includes(0)) return bytes.toString('utf8');
  const isUtf16 = ['fffe', 'feff'].includes(bytes.toString('hex', 0, 2)) || (bytes[0] === 0) !== (bytes[1] === 0);
  const cause = isUtf16 ? 'is UTF-16' : isUtf8(bytes) ? 'holds a NUL byte' : 'holds bytes that are not UTF-8';
  throw unreadableError(path, `the file ${cause}, and pinner reads only UTF-8 text`, 'save it as UTF-8');
}

const sizeOfFile = (status: Stats | undefined): number | undefined => (status?.isFile() ? status.size : undefined);

/** The text of a file anywhere on this machine, such as a credentials file; undefined if there is none. */
export function readText(absolute: string, shownAs = absolute, knownSize?: number): string | undefined {
  return ignoreNotFound(shownAs, () => {
    const size = knownSize ?? sizeOfFile(statSync(absolute, { throwIfNoEntry: false }));
    if (size === undefined) return undefined;
    if (size > LIMITS.fileBytes) {
      throw unreadableError(shownAs, `the file is larger than ${LIMITS.fileBytes >> 20} MB`, 'split it');
    }
    return decode(shownAs, readFileSync(absolute));
  });
}

export class Disk implements Tree {
  private readonly located = new Map<string, string | undefined>([['.', '.']]);
  /** The file sizes that `realPath` saw, so that reading a file needs no second `stat`. */
  private readonly sizes = new Map<string, number | undefined>();

  /** `root` is absolute, and has no symbolic link in it. */
  constructor(readonly root: string) {}

  realPath(path: string): string | undefined {
    return remember(this.located, path, () => {
      const folder = leavesWorkspace(path) ? undefined : this.realPath(folderOf(path));
      if (folder === undefined) return undefined;
      const inFolder = folder === folderOf(path) ? path : joinPath(folder, nameOf(path));
      return ignoreNotFound(path, () => {
        const absolute = this.absolute(inFolder);
        const status = lstatSync(absolute, { throwIfNoEntry: false });
        this.sizes.set(inFolder, sizeOfFile(status));
        if (!status?.isSymbolicLink()) return status && inFolder;
        const real = toPosix(relative(this.root, realpathSync(absolute)));
        return leavesWorkspace(real) || real.split('/').includes('.git') ? undefined : real;
      });
    });
  }

  isLink(path: string): boolean {
    return ignoreNotFound(path, () => lstatSync(this.absolute(path)).isSymbolicLink()) ?? false;
  }

  text(path: string): string | undefined {
    return readText(this.absolute(path), path, this.sizes.get(path));
  }

  names(folder: string): string[] {
    return this.entries(folder, false);
  }

  folders(folder: string): string[] {
    return this.entries(folder, true);
  }

  private entries(folder: string, areFolders: boolean): string[] {
    const entries = ignoreNotFound(folder, () => readdirSync(this.absolute(folder), { withFileTypes: true })) ?? [];
    return entries.filter((entry) => entry.isDirectory() === areFolders).map((entry) => entry.name);
  }

  /** No `path.join` is needed: workspace paths are already normalized, and every platform accepts forward slashes. */
  private absolute(path: string): string {
    return `${this.root}/${path}`;
  }
}
