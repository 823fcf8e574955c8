import type { Reader, View } from '../../model/ecosystem';
import { type Reference, type SourceSite, toSourceSites } from '../../model/reference';
import type { SourceFile } from '../../model/text';
import type { YamlEntry, YamlNode } from '../../syntax/yaml';
import { parseUnlessTemplate } from '../../syntax/yaml/template';
import { findRetaggedRequest, imageTarget } from '../../targets/image';
import { unique } from '../../util/collections';
import { joinPath } from '../../util/paths';
import {
  imageEntry,
  oncePerPlace,
  TEMPLATE,
  templateImages,
  templateValues,
  writeYamlImage,
  yamlImage,
  type YamlImageData,
} from '../shared/yaml-image';
import { ACTION_FILES, isWorkflow } from '.';
import { type ActionData, actionTarget, DOCKER, unpinnableUses, usesOf, writeAction } from './uses';

type Data = ActionData | YamlImageData;

interface Facts {
  readonly references: readonly Reference<Data>[];
  /** The folders of the local actions that it uses, from the top of the repository. */
  readonly locals?: readonly string[];
}

/** A job's `container` or one of its `services`: an image, or a map with one. */
function containerImage(file: SourceFile, container: YamlEntry | undefined): Reference<Data>[] {
  const entry = container?.value.entry('image') ?? container;
  const scalar = entry?.value.scalar;
  return scalar?.value.startsWith(DOCKER) ? [yamlImage(file, scalar, { prefix: DOCKER })] : imageEntry(file, entry);
}

/** Each once: aliases let many jobs share one list. */
const under = (owners: readonly YamlNode[], key: string): YamlNode[] =>
  unique(owners.flatMap((owner) => owner.get(key) ?? []));

const jobsOf = (root: YamlNode): YamlNode[] => (root.get('jobs')?.entries ?? []).map(({ value }) => value);

/** The steps of a workflow or a composite action, also those in `parallel` groups. */
function stepsOf(root: YamlNode): YamlNode[] {
  const lists = new Set(under([...jobsOf(root), ...under([root], 'runs')], 'steps'));
  for (const { items } of lists) for (const group of under(items, 'parallel')) lists.add(group);
  return [...lists].flatMap(({ items }) => items);
}

function workflowReferences(file: SourceFile, root: YamlNode): Reference<Data>[] {
  const jobs = jobsOf(root);
  return [
    ...stepsOf(root).flatMap((step) => usesOf(file, step)),
    ...under(jobs, 'services').flatMap(({ entries }) => entries.flatMap((service) => containerImage(file, service))),
    ...jobs.flatMap((job) => [
      ...usesOf(file, job),
      ...containerImage(file, job.entry('container')),
      // An expression may stand for the whole map.
      ...imageEntry(file, job.entry('services')),
    ]),
  ];
}

/** A Docker action's `image` is a Dockerfile's path unless it starts with `docker://`. */
function actionReferences(file: SourceFile, root: YamlNode): Reference<Data>[] {
  const runs = root.get('runs');
  const image = runs?.text('image')?.startsWith(DOCKER) ? containerImage(file, runs.entry('image')) : [];
  return [...stepsOf(root).flatMap((step) => usesOf(file, step)), ...image];
}

function templateReferences(file: SourceFile): Reference<Data>[] {
  const span = { start: 0, end: file.text.length };
  return [
    ...templateValues(file, span, 'uses').flatMap((uses) => unpinnableUses(file, uses, uses.value, TEMPLATE)),
    ...templateImages(file, span),
  ];
}

const localActions = (root: YamlNode): string[] =>
  stepsOf(root).flatMap((step) => /^[.$][/\\](.*)$/.exec(step.text('uses')?.trim() ?? '')?.[1] ?? []);

/** What local actions use in their turn. Policy judges it also in a vendored or ignored folder. */
function sourcesBehind(view: View<Facts>): SourceSite[] {
  const reached = new Map(view.own);
  for (const { locals = [] } of reached.values()) {
    for (const path of locals.flatMap((folder) => ACTION_FILES.map((name) => joinPath(folder, name)))) {
      const facts = reached.has(path) ? undefined : view.facts(path);
      if (facts) reached.set(path, facts);
    }
  }
  return toSourceSites([...reached.values()].slice(view.own.size).flatMap(({ references }) => references));
}

export const reader: Reader<Facts, Data> = {
  extract(file) {
    const read = isWorkflow(file.path) ? workflowReferences : actionReferences;
    const roots = parseUnlessTemplate(file, undefined, { variables: false });
    if (!roots) return { references: templateReferences(file) };
    return { references: oncePerPlace(roots.flatMap((root) => read(file, root))), locals: roots.flatMap(localActions) };
  },
  link: (view) => ({
    references: [...view.own.values()].flatMap(({ references }) => references),
    sources: sourcesBehind(view),
  }),
  target: ({ name, data }) => (data.kind === 'action' ? actionTarget(name, data) : imageTarget(data.image)),
  staleRequest: ({ data }, entries) => (data.kind === 'action' ? undefined : findRetaggedRequest(data.image, entries)),
  rewrite: ({ reference: { data }, pin }, entries) => ({
    edits: data.kind === 'action' ? writeAction(data, pin, entries) : writeYamlImage(data, pin),
  }),
};
