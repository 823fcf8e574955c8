// One level of what is behind the pin of an action or a reusable workflow: the actions and images that it names.
import type { Inspection, Use } from '../../model/contents';
import { resolveError } from '../../model/error';
import { isPinned, type Reference } from '../../model/reference';
import type { ResolveContext } from '../../model/target';
import { NO_SPAN, type SourceFile } from '../../model/text';
import { parseYaml } from '../../syntax/yaml';
import { imageTarget } from '../../targets/image';
import { parseImage } from '../../targets/image-name';
import { uniqueBy } from '../../util/collections';
import { joinPath, leavesWorkspace } from '../../util/paths';
import { describeImage } from '../shared/image-reference';
import { ACTION_FILES } from '.';
import { listPulledImages } from './dockerfile';
import { type Data, listActionReferences, listJobs, listSteps, listWorkflowReferences } from './references';
import { actionTarget, DOCKER_PREFIX, repositoryUrl } from './uses';

/** One pattern for all uses of a repository, so that its commit is fetched once. */
const WANTED =
  /(?:^|\/)(?:action\.ya?ml|[^/]*(?:Docker|docker|Container)file[^/]*)$|^\.github\/workflows\/[^/]+\.ya?ml$/;
const WORKFLOW = /^\.github\/workflows\/[^/]+\.ya?ml$/;

function toImageUse(text: string): Use {
  const {
    name,
    source = { kind: 'images', names: [] },
    coordinates,
  } = describeImage(text, { path: '', span: NO_SPAN });
  const image = parseImage(text);
  if (!image) return { name, source, coordinates, requested: '', floats: true, unread: 'it is built from variables' };
  const inspect = async (context: ResolveContext): Promise<Inspection> => ({
    digest: image.digest ?? (await imageTarget(image).resolve(text, context)).digest,
    uses: [],
  });
  return {
    name,
    source,
    coordinates,
    requested: image.digest ?? image.tag ?? 'latest',
    floats: image.digest === undefined,
    download: { key: text, inspect },
  };
}

function toUse(reference: Reference<Data>): Use {
  const { name, written, coordinates, source = { kind: 'actions', names: [] } } = reference;
  if (source.kind === 'images') return toImageUse(written);
  const requested = written.includes('@') ? written.slice(written.indexOf('@') + 1) : '';
  const base = { name: written.replace(/@.*/s, ''), source, coordinates, requested, floats: !isPinned(reference) };
  if (reference.state !== 'pinnable' || reference.data.kind !== 'action')
    return {
      ...base,
      unread: 'reason' in reference ? reference.reason.replace(/;.*/s, '') : 'it is not a valid reference',
    };
  const { data, pin } = reference;
  const inspect = async (context: ResolveContext): Promise<Inspection> => {
    const { value, label } = pin ? { value: pin.value } : await actionTarget(name, data).resolve(written, context);
    return { ...(await inspectAction(name, data.folder, value, context)), resolved: label };
  };
  return { ...base, download: { key: written, inspect } };
}

/** The files of one commit of a repository. */
class Repository {
  constructor(private readonly texts: ReadonlyMap<string, string>) {}

  /** `path` is a workflow's file or an action's folder. `above` are those of this repository that lead to it. */
  listUses(path: string, above: readonly string[], seen: Set<string>): Use[] {
    if (leavesWorkspace(path)) throw resolveError(`the path ${path} leaves its repository`);
    if (above.includes(path)) throw resolveError(`its files use each other in a loop: ${[...above, path].join(' > ')}`);
    if (seen.has(path)) return [];
    seen.add(path);
    const file = this.findFile(WORKFLOW.test(path) ? [path] : ACTION_FILES.map((name) => joinPath(path, name)));
    // A folder with only a Dockerfile is an action too.
    if (!file) return this.readDockerfile(['Dockerfile', 'dockerfile'].map((name) => joinPath(path, name)));
    return parseYaml(file).flatMap((root) => {
      const image = root.text('runs', 'image');
      // In a step, `./` is the caller's checkout, and `$/` is this repository. In a job both are this repository.
      const own = [
        ...listSteps(root).map((step) => /^\$\/(.*)$/.exec(step.text('uses')?.trim() ?? '')),
        ...listJobs(root).map((job) => /^[.$]\/(.*)$/.exec(job.text('uses')?.trim() ?? '')),
      ].flatMap((match) => match?.[1] ?? []);
      return [
        ...(WORKFLOW.test(path) ? listWorkflowReferences : listActionReferences)(file, root).map(toUse),
        ...(image === undefined || image.startsWith(DOCKER_PREFIX) ? [] : this.readDockerfile([joinPath(path, image)])),
        ...own.flatMap((each) => this.listUses(joinPath('.', each), [...above, path], seen)),
      ];
    });
  }

  private findFile(paths: readonly string[]): SourceFile | undefined {
    const path = paths.find((each) => this.texts.has(each));
    return path === undefined ? undefined : { path, text: this.texts.get(path)?.replace(/^\ufeff/, '') ?? '' };
  }

  private readDockerfile(paths: readonly string[]): Use[] {
    const file = this.findFile(paths);
    if (file) return listPulledImages(file.text).map(toImageUse);
    const unread = 'the repository has no such action, workflow or Dockerfile';
    return [{ name: paths[0] ?? '', source: { kind: 'images', names: [] }, requested: '', floats: true, unread }];
  }
}

/** `name` is `owner/repo`. */
export async function inspectAction(
  name: string,
  folder: string,
  commit: string,
  { lookups }: ResolveContext,
): Promise<Inspection> {
  const url = repositoryUrl(name);
  const uses = new Repository(await (await lookups.git()).files(url, commit, WANTED)).listUses(folder, [], new Set());
  return { commit, origin: { url, commit }, uses: uniqueBy(uses, (use) => `${use.name} ${use.requested}`) };
}
