// Has Helm render each chart that an edited file belongs to, with each of its values files. To catch what the reader
// overlooks, this module finds the files in a chart's folder by itself.
import type { Files } from '../../model/files';
import type { ProofContext, ProofSubject, Prover } from '../../model/prover';
import type { YamlNode } from '../../syntax/yaml';
import { unique } from '../../util/collections';
import { ancestry, folderOf, isWithin, joinPath, nameOf, relativePath } from '../../util/paths';
import { tryReadYaml } from '../shared/lenient-yaml';
import { CHART } from './files';

/** A chart as `helm dependency build` would leave it, but with an empty chart for each subchart it would download. */
interface StagedChart {
  readonly inputs: Map<string, string>;
  readonly stubs: Map<string, string>;
  readonly missing: string[];
}

const EXACT_VERSION = /^v?\d+\.\d+\.\d+\S*$/;

const NOT_VALUES = /^(templates|charts|crds)\/|(^|\/)\.|^(Chart|requirements|values)\.yaml$/;

const listDependencies = (files: Files, folder: string): YamlNode[] =>
  [CHART, 'requirements.yaml'].flatMap(
    (name) => tryReadYaml(files, joinPath(folder, name))?.get('dependencies')?.items ?? [],
  );

/** `charts/` is usually ignored by git, and is read from the disk. */
function listChartFiles(files: Files, folder: string, listed: readonly string[]): string[] {
  const inFolder = listed.filter((path) => isWithin(folder, path));
  return unique([...inFolder, ...files.listRecursively(joinPath(folder, 'charts'))]);
}

function stageChart(files: Files, chartFolder: string): StagedChart {
  const staged: StagedChart = { inputs: new Map(), stubs: new Map(), missing: [] };
  const listed = files.glob(['**'], { ignored: true });
  const stage = (folder: string, target: string, parents: readonly string[]): void => {
    for (const path of listChartFiles(files, folder, listed))
      staged.inputs.set(joinPath(target, relativePath(folder, path)), path);
    for (const dependency of listDependencies(files, folder)) {
      const [name = '', version = '', repository = ''] = ['name', 'version', 'repository'].map((key) =>
        dependency.text(key),
      );
      const subchart = joinPath(target, 'charts', nameOf(name));
      const source = repository.startsWith('file://')
        ? joinPath(folder, repository.slice('file://'.length))
        : joinPath(folder, 'charts', name);
      const isLocal = files.realPath(joinPath(source, CHART)) !== undefined && !parents.includes(source);
      const archives = files
        .list(joinPath(folder, 'charts'), ['*.tgz'])
        .map(nameOf)
        .filter((archive) => archive.startsWith(name) && /^-v?\d/.test(archive.slice(name.length)));
      const isPacked = archives.some((each) => !EXACT_VERSION.test(version) || each === `${name}-${version}.tgz`);
      if (isPacked && !isLocal) continue;
      for (const archive of archives) staged.inputs.delete(joinPath(target, 'charts', archive));
      if (isLocal) stage(source, subchart, [...parents, source]);
      else {
        const chart = { apiVersion: 'v2', name, version: EXACT_VERSION.test(version) ? version : '0.0.0' };
        staged.stubs.set(joinPath(subchart, CHART), JSON.stringify(chart));
        staged.missing.push(name);
      }
    }
  };
  stage(chartFolder, chartFolder, [chartFolder]);
  return staged;
}

/** The YAML files of a chart that set one of its values, or that are named like a values file. */
function listValuesFiles(files: Files, folder: string, paths: readonly string[]): string[] {
  const listKeys = (path: string): string[] => tryReadYaml(files, path)?.entries.map(({ key }) => key.value) ?? [];
  const subcharts = listDependencies(files, folder).map((each) => each.text('alias') ?? each.text('name'));
  const known = new Set(['global', ...subcharts, ...listKeys(joinPath(folder, 'values.yaml'))]);
  const findChart = (path: string): string | undefined =>
    ancestry(folderOf(path)).find((each) => files.realPath(joinPath(each, CHART)) !== undefined);
  return paths.filter((path) => {
    const name = relativePath(folder, path);
    if (!/\.ya?ml$/.test(name) || NOT_VALUES.test(name) || findChart(path) !== folder) return false;
    const keys = listKeys(path);
    const isManifest = keys.includes('apiVersion') && keys.includes('kind');
    return !isManifest && keys.some((key) => known.has(key) || /values/i.test(name));
  });
}

function toSubject(context: ProofContext, folder: string): ProofSubject[] {
  const { files } = context;
  if (tryReadYaml(files, joinPath(folder, CHART))?.text('type') === 'library') return [];
  const { inputs, stubs, missing } = stageChart(files, folder);
  const changed = unique(inputs.values()).filter((path) => context.isChanged(path));
  if (changed.length === 0) return [];
  const valuesFiles = listValuesFiles(files, folder, [...inputs.values()]);
  const isRendered = (path: string): boolean =>
    valuesFiles.includes(path) || /(^|\/)((Chart|requirements)\.(yaml|lock)|values\.yaml)$/.test(path);
  const covers = changed.filter(isRendered);
  if (covers.length === 0) return [];
  const args = ['template', '.'];
  return [
    {
      folder,
      covers,
      programs: ['helm'],
      runs: [args, ...valuesFiles.map((path) => [...args, '-f', `./${relativePath(folder, path)}`])],
      inputs,
      stubs,
      gap:
        missing.length === 0
          ? undefined
          : `missing subcharts: ${unique(missing).join(', ')}; run \`helm dependency build\` to prove them too`,
    },
  ];
}

export const prover: Prover = {
  listSubjects: (context) =>
    context.files.glob([`**/${CHART}`], { ignored: true }).flatMap((path) => toSubject(context, folderOf(path))),
  environment: ({ emptyFolder, emptyFile }) => ({ HELM_PLUGINS: emptyFolder, KUBECONFIG: emptyFile }),
  printsManifests: true,
};
