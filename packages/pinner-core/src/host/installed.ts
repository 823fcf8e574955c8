// Reads what a tool has downloaded. It runs nothing from there, and git never takes its settings from a download.
import { createHash } from 'node:crypto';
import { lstatSync, readdirSync, readFileSync, readlinkSync } from 'node:fs';
import { join, resolve } from 'node:path';
import pLimit from 'p-limit';
import { PinnerError } from '../model/error';
import { LIMITS } from '../model/limits';
import type { InstalledFiles } from '../model/ports/installed';
import { sha256, toTreeDigest } from '../util/digest';
import { ignoreNotFound, readText } from './disk';
import type { Environment } from './environment';
import { toGitEnvironment } from './git';
import { runProcess, withTemporaryFolder } from './process';

const GIT_PROCESSES = 4;

export class InstalledDisk implements InstalledFiles {
  private readonly limit = pLimit(GIT_PROCESSES);

  constructor(
    private readonly root: string,
    private readonly env: Environment,
  ) {}

  readText(path: string): string | undefined {
    return readText(resolve(this.root, path), path);
  }

  /** A link counts as the path that it holds, and is not followed. */
  readBytes(path: string): Uint8Array | undefined {
    const absolute = resolve(this.root, path);
    return ignoreNotFound(path, () => {
      const status = lstatSync(absolute);
      if (status.isSymbolicLink()) return readlinkSync(absolute, 'buffer');
      if (status.size <= LIMITS.responseBytes) return status.isFile() ? readFileSync(absolute) : undefined;
      const message = `the file is larger than ${LIMITS.responseBytes >> 20} MB, and no recorded download is`;
      throw new PinnerError({ code: 'parse', path, message, hint: 'remove it, and install again' });
    });
  }

  list(folder: string): string[] {
    return ignoreNotFound(folder, () => readdirSync(resolve(this.root, folder)))?.sort() ?? [];
  }

  digestFolder(folder: string): string | undefined {
    const hashes: [string, string][] = [];
    const visit = (prefix: string): void => {
      for (const path of this.list(`${folder}/${prefix}`).map((name) => prefix + name)) {
        const bytes = this.readBytes(`${folder}/${path}`);
        if (bytes) hashes.push([path, sha256(bytes)]);
        else visit(`${path}/`);
      }
    };
    visit('');
    return hashes.length > 0 ? toTreeDigest(hashes) : undefined;
  }

  async readCommit(clone: string): Promise<string | undefined> {
    if (!this.list(clone).includes('.git')) return undefined;
    // Without an object to read, `rev-parse` fetches nothing and runs no hook or filter.
    const head = await this.git(['rev-parse', '--verify', '--quiet', 'HEAD'], {
      GIT_DIR: resolve(this.root, clone, '.git'),
    });
    return head?.trim() || undefined;
  }

  /** An empty repository borrows the clone's objects. The user's own settings, such as core.autocrlf, apply as in `init`. */
  listChanges(folder: string, clone: string, commit: string): Promise<string[]> {
    return withTemporaryFolder(async (temporary) => {
      const algorithm = commit.length === 40 ? 'sha1' : 'sha256';
      await this.git(['init', '--bare', '--quiet', '--template=', `--object-format=${algorithm}`, temporary], {});
      const cwd = resolve(this.root, folder);
      const env = {
        GIT_DIR: temporary,
        GIT_WORK_TREE: cwd,
        GIT_OBJECT_DIRECTORY: join(resolve(this.root, clone), '.git', 'objects'),
      };
      const settings = ['-c', 'core.fileMode=false', '-c', 'core.fsmonitor=false'];
      const list = async (...args: string[]): Promise<string[] | undefined> =>
        (await this.git([...settings, 'ls-files', '-z', ...args], env, cwd))?.split('\0').filter(Boolean);
      const isRead =
        this.list(folder).length > 0 && (await this.git([...settings, 'read-tree', commit], env, cwd)) !== undefined;
      const changed = isRead ? await list('--modified', '--others') : undefined;
      if (!changed?.length) return changed ?? ['git cannot read it'];
      // git also lists a file that was committed with other line ends than its attributes now ask for.
      const blobs = new Set((await list('--stage'))?.map((line) => line.replace(/^\d+ (\w+) \d\t/, '$1 ')));
      return changed.filter((path) => {
        const bytes = this.readBytes(`${folder}/${path}`);
        return (
          !bytes ||
          !blobs.has(`${createHash(algorithm).update(`blob ${bytes.length}\0`).update(bytes).digest('hex')} ${path}`)
        );
      });
    });
  }

  /** Undefined if git fails. */
  private async git(args: readonly string[], variables: Environment, cwd = this.root): Promise<string | undefined> {
    const env = { ...toGitEnvironment(this.env), ...variables };
    const result = await this.limit(() => runProcess('git', args, { env, cwd }));
    if (!result)
      throw new PinnerError({
        code: 'usage',
        message: 'git is needed to compare a clone, and is not installed',
        hint: 'install git',
      });
    return result.ok ? result.stdout.toString() : undefined;
  }
}
