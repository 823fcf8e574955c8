// What Helm, Helmfile or kustomize reads although no scan finds it: a chart or a release in a folder such as `vendor/`,
// and a packaged subchart. Each is reported at the file that brings it in, and is never edited.
import type { Linked, View } from '../../model/ecosystem';
import { unlessBroken } from '../../model/error';
import type { Reference, SourceSite } from '../../model/reference';
import { FOLDERS_OF_TOOLS, isInSkippedFolder } from '../../model/skipped-folders';
import { NO_SPAN } from '../../model/text';
import { parseImage } from '../../targets/image-name';
import { folderOf, joinPath, nameOf, relativePath } from '../../util/paths';
import { isKustomization } from '../shared/kustomization';
import { toUneditedImage } from '../shared/unedited-image';
import { reportAtIncluder } from '../shared/unscanned-reference';
import { helm } from '.';
import { readChartFiles } from './chart';
import { listLocalDependencies } from './dependencies';
import { extract, type Facts } from './extract';
import { CHART, isTemplateFile, isYaml } from './files';
import { listSubHelmfiles, readState } from './helmfile/state';
import { listUnscannedResources } from './kustomize-resources';
import { toUnpinnable } from './unrendered';
import { NOT_AN_IMAGE } from './values/layout';

type VendoredReferences = Required<Pick<Linked<never>, 'references' | 'sources'>>;

const isVendored = (folder: string): boolean => isInSkippedFolder(`${folder}/`);

/** The files and folders that a file brings in, of which some may be in a skipped folder. */
function listIncluded(view: View<Facts>, path: string, { chart, releases, isHelmfile, file }: Facts): string[] {
  if (chart) {
    const folder = folderOf(path);
    const inner = nameOf(path) === CHART ? ['charts', 'templates'].map((name) => joinPath(folder, name)) : [];
    const local = listLocalDependencies(chart).map((each) => each.folder);
    // Helm loads no subchart whose name starts with a dot or an underscore.
    const isLoaded = (each: string): boolean => !/^charts\/[._]/.test(relativePath(folder, each));
    return [...inner, ...local.filter(isVendored)].flatMap((each) => view.listRecursively(each)).filter(isLoaded);
  }
  if (!FOLDERS_OF_TOOLS.some((name) => file?.text.includes(name))) return [];
  const charts = (releases?.declarations ?? []).flatMap(({ folder }) => (folder && isVendored(folder) ? [folder] : []));
  return [
    ...charts.filter((folder) => view.read(joinPath(folder, CHART))).flatMap((folder) => view.listRecursively(folder)),
    ...(isHelmfile ? listSubHelmfiles(view, readState(view, path)) : []),
  ];
}

/** The files that a file brings in, and that may hold a reference that no scan finds. */
function listVendored(view: View<Facts>, path: string, facts: Facts): string[] {
  if (isKustomization(path)) return listUnscannedResources(view, path);
  return listIncluded(view, path, facts).filter(
    (each) => isInSkippedFolder(each) && (isYaml(each) || isTemplateFile(each)),
  );
}

/** The facts of those files, at any depth. */
function readVendoredFiles(view: View<Facts>, path: string, facts: Facts): Map<string, Facts> {
  const found = new Map([[path, facts]]);
  for (const [includer, includerFacts] of found) {
    for (const each of listVendored(view, includer, includerFacts)) {
      if (found.has(each)) continue;
      const read = unlessBroken(() => {
        const file = view.read(each);
        const isRead = file && (helm.mayHaveReferences?.(file, view) || file.text.includes('image'));
        return isRead ? view.parse(each, extract) : undefined;
      });
      if (read) found.set(each, read);
    }
  }
  found.delete(path);
  return found;
}

/** A subchart's own chart reports what is in its folder, unless discovery skips that chart too. */
function belongsTo(view: View<Facts>, path: string, vendored: string): boolean {
  if (nameOf(path) !== CHART) return true;
  const [, subchart] = /^charts\/([^/]+)\//.exec(relativePath(folderOf(path), vendored)) ?? [];
  return subchart === undefined || !view.isDiscovered(joinPath(folderOf(path), 'charts', subchart, CHART));
}

const IMAGE_ENTRY = /^[^#\n]*?(?<![\w.-])image\\?["']? *: *\\?["']?(\w[\w.:/@-]*)\\?(?=["',}]|[ \t]*(?:#|\r?$))/gm;

/** Stands in for the search for other images, which does not enter these folders. */
function listOtherImages(view: View<Facts>, paths: readonly string[], listed: readonly Reference[]): Reference[] {
  return paths.flatMap((path) => {
    const names = new Set(listed.filter((each) => each.path === path).map(({ name }) => nameOf(name)));
    return [...(view.read(path)?.text ?? '').matchAll(IMAGE_ENTRY)].flatMap(([, text = '']) => {
      const image = NOT_AN_IMAGE.test(text) || text === 'null' ? undefined : parseImage(text);
      return image && !names.has(nameOf(image.name)) ? [toUneditedImage(text, { path, span: NO_SPAN }, '', '')] : [];
    });
  });
}

/** The archives in `charts/` that are committed, and that no dependency says the origin of. */
function listUnknownArchives(view: View<Facts>, path: string): Reference<never>[] {
  const folder = folderOf(path);
  const archives = view
    .list(joinPath(folder, 'charts'), ['*.tgz'])
    .filter((each) => !/^[._]/.test(nameOf(each)) && view.isDiscovered(each));
  if (archives.length === 0) return [];
  const fetched = readChartFiles(view, folder)
    .flatMap(({ dependencies }) => dependencies)
    .filter(({ repository }) => repository !== '');
  return archives.flatMap((archive) => {
    const [, name = nameOf(archive), written = ''] = /^(.+?)-(v?\d+\.\d.*)\.tgz$/.exec(nameOf(archive)) ?? [];
    const reason = `pinner does not read ${archive}; unpack it, or list it under \`dependencies\` with its repository`;
    return fetched.some((dependency) => dependency.name === name)
      ? []
      : [toUnpinnable({ path, text: '' }, NO_SPAN, { name, written, kind: 'charts' }, reason)];
  });
}

/** `link` gives the references of a view. */
export function linkVendored(view: View<Facts>, link: (view: View<Facts>) => Linked): VendoredReferences {
  const found = [...view.own].map(([path, facts]): VendoredReferences => {
    const archives = nameOf(path) === CHART ? listUnknownArchives(view, path) : [];
    const own = new Map([...readVendoredFiles(view, path, facts)].filter(([each]) => belongsTo(view, path, each)));
    if (own.size === 0) return { references: archives, sources: [] };
    const { references, sources = [] } = link({ ...view, own, withReferrers: () => own, readWorkspace: () => own });
    const site = { path, span: NO_SPAN };
    // The `k8s` ecosystem judges the images of what a kustomization builds.
    const all = [...references, ...(isKustomization(path) ? [] : listOtherImages(view, [...own.keys()], references))];
    return {
      references: [...archives, ...all.map((each) => reportAtIncluder(each, site))],
      sources: sources.map((each): SourceSite => ({ ...each, ...site, origin: each.path })),
    };
  });
  return { references: found.flatMap((each) => each.references), sources: found.flatMap((each) => each.sources) };
}
