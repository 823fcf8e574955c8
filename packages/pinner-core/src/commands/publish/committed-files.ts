// The files of a folder at a commit, as an archive holds them. They come from git's objects and not from the working
// tree, so line-end conversion and the umask change nothing.
import { PinnerError } from '../../model/error';
import { LIMITS } from '../../model/limits';
import { folderOf, isWithin, joinPath, leavesWorkspace } from '../../util/paths';
import type { Repository, TreeEntry } from './repository';
import { DISCOVERY_FILE } from './static-registry';

const [EXECUTABLE, LINK, SUBMODULE] = ['100755', '120000', '160000'];
const MAX_LINKS = 40;
const LFS_POINTER = 'version https://git-lfs.github.com/spec/';

export interface CommittedFile {
  readonly path: string;
  /** `path`, or for a symbolic link the file that it leads to. */
  readonly realPath: string;
  readonly isExecutable: boolean;
  readonly content: Buffer;
}

const refusal = (path: string, message: string, hint: string): PinnerError =>
  new PinnerError({ code: 'config', path, message, hint });

/** Terraform unpacks a link as a plain file that holds its target's name, so the archive gets the target's content. */
async function followLinks(repository: Repository, commit: string, start: TreeEntry): Promise<TreeEntry> {
  let entry: TreeEntry | undefined = start;
  for (let links = 0; entry?.mode === LINK && links < MAX_LINKS; links++) {
    const [link] = await repository.read([entry]);
    const written = link?.content.toString() ?? '';
    const target: string = joinPath(folderOf(entry.path), written);
    const isOutside = written.startsWith('/') || leavesWorkspace(target);
    entry = isOutside ? undefined : (await repository.listTree(commit, target)).find(({ path }) => path === target);
  }
  if (entry?.mode === SUBMODULE)
    throw refusal(start.path, 'a git submodule is not part of the commit', 'commit its files, or call it as a module');
  if (entry && entry.mode !== LINK) return entry;
  throw refusal(start.path, 'this symbolic link does not lead to a committed file', 'link to a file, or copy it here');
}

/** A static registry that is committed inside a module's folder would otherwise change the module with each release. */
function withoutRegistries(folder: string, entries: readonly TreeEntry[]): TreeEntry[] {
  const registries = entries
    .filter(({ path }) => path.endsWith(`/${DISCOVERY_FILE}`))
    .map(({ path }) => folderOf(folderOf(path)))
    .filter((each) => each !== folder);
  return entries.filter(({ path }) => !registries.some((registry) => isWithin(registry, path)));
}

export async function readCommittedFiles(
  repository: Repository,
  commit: string,
  folder: string,
): Promise<CommittedFile[]> {
  const entries = withoutRegistries(folder, await repository.listTree(commit, folder));
  const targets: TreeEntry[] = [];
  for (const entry of entries) targets.push(await followLinks(repository, commit, entry));
  if (targets.reduce((sum, { size }) => sum + size, 0) > LIMITS.moduleBytes)
    throw refusal(folder, `the module is larger than ${LIMITS.moduleBytes >> 20} MB`, 'move the large files out of it');
  return (await repository.read(targets)).map(({ path: realPath, mode, content }, index) => {
    const path = entries[index]?.path ?? realPath;
    if (content.toString('latin1', 0, LFS_POINTER.length) === LFS_POINTER)
      throw refusal(path, 'the commit has only a Git LFS pointer for this file', 'commit the file itself');
    return { path, realPath, isExecutable: mode === EXECUTABLE, content };
  });
}
