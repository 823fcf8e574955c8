import type { Reader } from '../../model/ecosystem';
import { nameOf } from '../../util/paths';
import type { SourceFile } from '../../model/text';
import { PACKAGE_JSON } from './files';
import { Layout } from './layout';
import { link } from './link';
import type { Manifest, ManifestParser } from './manifest';
import { parsePackageJson } from './package-json';

/** The parser of pnpm-workspace.yaml is handed in, so that a repository without one never loads a YAML library. */
export function readerWith(parsePnpmWorkspace: ManifestParser | undefined): Reader<Manifest> {
  const extract = (file: SourceFile): Manifest | undefined =>
    nameOf(file.path) === PACKAGE_JSON ? parsePackageJson(file) : parsePnpmWorkspace?.(file);
  return {
    extract,
    link: (view) => link(view, new Layout(view, extract)),
    afterRewrite: async (staging) => (await import('./finish')).finish(staging, new Layout(staging.after, extract)),
  };
}
