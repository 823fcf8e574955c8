// Chart.yaml, requirements.yaml and their locks.
import type { Files } from '../../model/files';
import type { SourceFile } from '../../model/text';
import type { YamlNode } from '../../syntax/yaml';
import { parseUnlessTemplate } from '../../syntax/yaml/template';
import { ancestry, folderOf, joinPath, leavesWorkspace } from '../../util/paths';
import { textAt } from './chart-version';
import { CHART, LOCK_NAMES } from './files';

export interface Dependency {
  readonly name: string;
  readonly repository: string;
  readonly version: string;
  readonly node: YamlNode;
}

export interface ChartFile {
  readonly file: SourceFile;
  /** Undefined if the file is empty, or is an unrendered template. */
  readonly root?: YamlNode;
  readonly dependencies: readonly Dependency[];
}

export function parseChartFile(file: SourceFile): ChartFile {
  const [root] = parseUnlessTemplate(file, undefined, { variables: true }) ?? [];
  const dependencies = (root?.get('dependencies')?.items ?? []).map((node) => ({
    name: textAt(node, 'name'),
    repository: textAt(node, 'repository'),
    version: textAt(node, 'version'),
    node,
  }));
  return { file, root, dependencies };
}

/** The folder of the nearest chart that holds a file. */
export const findEnclosingChart = (files: Files, path: string): string | undefined =>
  ancestry(folderOf(path)).find((folder) => files.read(joinPath(folder, CHART)) !== undefined);

/** The files of a chart that may list dependencies. */
export const readChartFiles = (files: Files, folder: string): ChartFile[] =>
  [...LOCK_NAMES.keys()].flatMap((name) => files.parse(joinPath(folder, name), parseChartFile) ?? []);

/** Whether a dependency names its repository as `@name` or `alias:name`, which only `helm repo list` can expand. */
export const isAlias = (repository: string): boolean => /^(@|alias:)/.test(repository);

export const isLocal = ({ repository }: Dependency): boolean => repository === '' || repository.startsWith('file://');

/** The folder of a local dependency of the chart in `folder`. Undefined if it is remote or outside the workspace. */
export function resolveLocalFolder(folder: string, dependency: Dependency): string | undefined {
  const { name, repository } = dependency;
  const relative = repository === '' ? `charts/${name}` : repository.slice('file://'.length);
  const path = joinPath(folder, relative);
  return isLocal(dependency) && !relative.startsWith('/') && !leavesWorkspace(path) ? path : undefined;
}
