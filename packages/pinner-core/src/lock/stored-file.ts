// What the lock and the baseline have in common: each is versioned JSON that git merges, and is untrusted input.
import { messageOf, PinnerError, type Problem } from '../model/error';
import type { SourceFile } from '../model/text';
import { placeAt } from '../syntax/lines';
import { findConflictMarker, splitConflicts } from '../syntax/merge-conflict';
import { dig } from '../util/collections';
import { joinPath, leavesWorkspace } from '../util/paths';

export interface StoredFormat {
  /** What messages call the file. */
  readonly noun: 'lock' | 'baseline';
  readonly version: number;
  readonly restoreHint: string;
}

/** The offset of a value's first occurrence in the file, or 0. It gives a message its line and column. */
export const findValueOffset = (file: SourceFile, text: unknown): number =>
  Math.max(0, file.text.indexOf(JSON.stringify(text)));

export class StoredFile {
  constructor(
    readonly file: SourceFile,
    private readonly format: StoredFormat,
  ) {}

  /** An error at the first occurrence of `value`, or without one at the start of the file. */
  error(message: string, value?: unknown, hint = this.format.restoreHint): PinnerError {
    return new PinnerError(this.problem(value === undefined ? 0 : findValueOffset(this.file, value), message, hint));
  }

  /** The file's data, passed through `read`. A file with merge conflicts gives both sides, ours first. */
  parse<T>(read: (data: unknown) => T): { sides: [T, ...T[]]; conflict?: Problem } {
    const { text } = this.file;
    const marker = findConflictMarker(text);
    if (marker < 0) return { sides: [read(this.parseJson(text))] };
    const message = `the ${this.format.noun} has merge conflict markers`;
    const [ours, theirs] = splitConflicts(text);
    try {
      const conflict = this.problem(marker, message);
      return { sides: [read(this.parseJson(ours)), read(this.parseJson(theirs))], conflict };
    } catch (error) {
      if (!(error instanceof PinnerError)) throw error;
      const hint = 'if you have edited the file, `git checkout --merge` on it brings back both sides whole';
      const cause = `${message}, and one side cannot be read: ${error.message}`;
      throw new PinnerError(this.problem(marker, cause, hint), { cause: error });
    }
  }

  /** A stored path, from the workspace root. Throws if it leaves `folder`, which messages call `boundary`. */
  resolvePath(folder: string, path: string, boundary: string): string {
    const normal = joinPath(path.replaceAll('\\', '/'));
    if (!leavesWorkspace(normal)) return joinPath(folder, normal);
    throw this.error(`the path ${path} lies outside the ${this.format.noun}'s ${boundary}`, path);
  }

  private parseJson(text: string): unknown {
    const { noun, version: supported, restoreHint } = this.format;
    let data: unknown;
    try {
      data = JSON.parse(text);
    } catch (error) {
      const offset = Number(/at position (\d+)/.exec(messageOf(error))?.[1] ?? 0);
      throw new PinnerError(this.problem(offset, `the ${noun} is not valid JSON`, restoreHint), { cause: error });
    }
    const version = dig(data, 'version');
    if (typeof version !== 'number' || version <= supported) return data;
    const message = `the ${noun} has version ${version}, and this pinner reads version ${supported}`;
    throw this.error(message, 'version', `upgrade pinner: a newer one wrote this ${noun}`);
  }

  private problem(offset: number, message: string, hint?: string): Problem {
    return { code: 'lock', message, hint, ...placeAt(this.file, offset) };
  }
}
