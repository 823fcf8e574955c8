// What a module consists of at a commit: its folder, and the folders of the local modules that it calls.
import { isUtf8 } from 'node:buffer';
import { MODULE_FORMAT } from '../../ecosystems';
import { decode } from '../../host/disk';
import type { Config } from '../../model/config';
import { PinnerError } from '../../model/error';
import type { ModuleUses } from '../../model/module-format';
import type { SourceFile } from '../../model/text';
import { unique } from '../../util/collections';
import { folderOf, isWithin, joinPath, leavesWorkspace } from '../../util/paths';
import { toSourceFile } from '../../workspace/files';
import { type CommittedFile, readCommittedFiles } from './committed-files';
import type { Repository } from './repository';

export interface ModuleContent {
  readonly folder: string;
  /** `folder`, and those outside it that it calls. */
  readonly folders: readonly string[];
  readonly files: readonly CommittedFile[];
  /** The configuration files of the module and of each local module that it can load, by folder. */
  readonly configurations: ReadonlyMap<string, readonly SourceFile[]>;
  readonly uses: readonly ModuleUses[];
}

const listConfiguration = (files: Iterable<CommittedFile>): CommittedFile[] =>
  [...files].filter(({ path }) => MODULE_FORMAT.isConfigurationFile(path));

function readConfigurationFile(path: string, content: Uint8Array): SourceFile {
  if (isUtf8(content)) return toSourceFile(path, decode(path, content));
  const message = 'the file is not UTF-8, which Terraform requires';
  throw new PinnerError({ code: 'parse', path, message, hint: 'save it as UTF-8' });
}

export async function readModuleContent(
  repository: Repository,
  commit: string,
  folder: string,
  config: Config,
): Promise<ModuleContent> {
  const reader = await MODULE_FORMAT.load();
  const [folders, files] = [[] as string[], new Map<string, CommittedFile>()];
  const readConfiguration = async (wanted: string): Promise<SourceFile[]> => {
    if (leavesWorkspace(wanted)) return [];
    if (!folders.some((each) => isWithin(each, wanted))) {
      folders.push(wanted);
      for (const file of await readCommittedFiles(repository, commit, wanted)) files.set(file.path, file);
    }
    return listConfiguration(files.values())
      .filter(({ path }) => folderOf(path) === wanted)
      .map(({ path, content }) => readConfigurationFile(path, content));
  };

  const configurations = new Map([[folder, await readConfiguration(folder)]]);
  // By convention a user may call `//modules/NAME` directly. Examples and tests are shipped as they are.
  const submodules = unique(listConfiguration(files.values()).map(({ path }) => folderOf(path)));
  for (const each of submodules.filter((path) => isWithin(joinPath(folder, 'modules'), path)))
    configurations.set(each, await readConfiguration(each));

  const uses: ModuleUses[] = [];
  for (const configuration of configurations.values()) {
    const found = reader.listUses(configuration, config);
    uses.push(found);
    for (const { target, written, place } of found.calls) {
      if (!configurations.has(target)) configurations.set(target, await readConfiguration(target));
      if (configurations.get(target)?.length) continue;
      const message = `it calls ${written}, which is not a module that is committed in this repository`;
      throw new PinnerError({ code: 'config', ...place, message, hint: 'commit that module, or call a released one' });
    }
  }
  return { folder, folders, files: [...files.values()], configurations, uses };
}
