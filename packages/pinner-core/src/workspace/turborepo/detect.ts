import type { Files } from '../../model/files';
import type { SourceFile } from '../../model/text';
import { joinPath } from '../../util/paths';

/** Reads a folder's turbo.json or turbo.jsonc. It has its own module so that detecting Turborepo loads no parser. */
export const readTurboConfig = (files: Files, folder: string): SourceFile | undefined =>
  files.read(joinPath(folder, 'turbo.json')) ?? files.read(joinPath(folder, 'turbo.jsonc'));
