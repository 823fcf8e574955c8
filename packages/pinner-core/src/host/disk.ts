import { isUtf8 } from 'node:buffer';
import { lstatSync, readdirSync, readFileSync, readlinkSync, realpathSync, type Stats, statSync } from 'node:fs';
import { relative, sep } from 'node:path';
import { getBOMEncoding } from '@exodus/bytes/encoding-lite.js';
import { codeOf, messageOf, NotTextError, PinnerError } from '../model/error';
import { LIMITS } from '../model/limits';
import { withoutBom } from '../model/text';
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
  /** Why pinner cannot write a file that `text` has returned, if it cannot. `path` is from `realPath`. */
  findWriteBlocker(path: string): WriteBlocker | undefined;
}

export interface WriteBlocker {
  readonly message: string;
  readonly hint: string;
}

const NOT_UTF8: WriteBlocker = {
  message: 'the file is not UTF-8, and pinner writes only UTF-8',
  hint: 'save it as UTF-8',
};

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

/** UTF-8, unless a byte order mark says UTF-16. The mark is kept, and a byte that is not valid becomes U+FFFD. */
export function decode(path: string, bytes: Uint8Array): string {
  const text = new TextDecoder(getBOMEncoding(bytes) ?? 'utf-8', { ignoreBOM: true }).decode(bytes);
  // A stray NUL in a comment is left to the file's parser. Binary data and UTF-16 without its mark are refused here.
  const nul = text.indexOf('\0');
  if (nul < 0 || (nul > 2 && !text.includes('\ufffd'))) return text;
  throw new NotTextError({ code: 'parse', path, message: 'the file holds a NUL byte', hint: 'save it as UTF-8' });
}

export function assertReadableSize(path: string, size: number): void {
  if (size > LIMITS.fileBytes)
    throw unreadableError(path, `the file is larger than ${LIMITS.fileBytes >> 20} MB`, 'split it');
}

const sizeOfFile = (status: Stats | undefined): number | undefined => (status?.isFile() ? status.size : undefined);

function readBytes(absolute: string, shownAs: string, knownSize?: number): Buffer | undefined {
  return ignoreNotFound(shownAs, () => {
    const size = knownSize ?? sizeOfFile(statSync(absolute, { throwIfNoEntry: false }));
    if (size === undefined) return undefined;
    assertReadableSize(shownAs, size);
    return readFileSync(absolute);
  });
}

/** The text of any file on this machine, without its byte order mark; undefined if there is no such file. */
export function readText(absolute: string, shownAs = absolute): string | undefined {
  const bytes = readBytes(absolute, shownAs);
  return bytes && withoutBom(decode(shownAs, bytes));
}

export class Disk implements Tree {
  private readonly located = new Map<string, string | undefined>([['.', '.']]);
  /** The file sizes that `realPath` saw, so that reading a file needs no second `stat`. */
  private readonly sizes = new Map<string, number | undefined>();
  private readonly notUtf8 = new Set<string>();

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

  /** What a symbolic link names, whether that exists or not; undefined for anything else. */
  readLink(path: string): string | undefined {
    return this.isLink(path) ? toPosix(readlinkSync(this.absolute(path))) : undefined;
  }

  text(path: string): string | undefined {
    const bytes = readBytes(this.absolute(path), path, this.sizes.get(path));
    if (bytes && !isUtf8(bytes)) this.notUtf8.add(path);
    return bytes && decode(path, bytes);
  }

  findWriteBlocker(path: string): WriteBlocker | undefined {
    return this.notUtf8.has(path) ? NOT_UTF8 : undefined;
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
