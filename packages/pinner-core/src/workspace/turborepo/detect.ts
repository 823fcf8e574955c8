import type { Files } from '../../model/files';
import type { SourceFile } from '../../model/text';
import { joinPath } from '../../util/paths';

/** A folder's Turborepo configuration. This module loads no parser. */
export const turboConfigIn = (files: Files, folder: string): SourceFile | undefined =>
  files.read(joinPath(folder, 'turbo.json')) ?? files.read(joinPath(folder, 'turbo.jsonc'));
