import { MODULE_FORMAT } from '../ecosystems';
import type { PublishSettings } from '../model/config';
import { unique } from '../util/collections';
import { pathsMatcher } from '../util/glob';
import { folderOf } from '../util/paths';
import type { Workspace } from './workspace';

export const publishedFolderMatcher = ({ modules }: PublishSettings): ((folder: string) => boolean) =>
  pathsMatcher(modules, { below: false });

/** The folders that `publish.modules` matches and that hold a module, sorted. `ignore` does not hide one. */
export function listPublishedModules({ config, listed }: Workspace): string[] {
  if (!config.publish) return [];
  const folders = unique(listed.filter((path) => MODULE_FORMAT.isConfigurationFile(path)).map(folderOf));
  return folders.filter(publishedFolderMatcher(config.publish)).sort();
}
