import type { Reader, View } from '../../model/ecosystem';
import { unlessBroken } from '../../model/error';
import { isFloating, type Reference, type SourceSite, toSourceSites } from '../../model/reference';
import type { Target } from '../../model/target';
import { parseUnlessTemplate } from '../../syntax/yaml/template';
import { findRetaggedRequest, imageTarget } from '../../targets/image';
import { once } from '../../util/collections';
import { joinPath } from '../../util/paths';
import { writeRefScalar } from '../shared/ref-scalar';
import { dedupeByPosition, writeYamlImage } from '../shared/yaml-image';
import { ACTION_FILES, isWorkflow, WORKFLOWS } from '.';
import { allowIfHeld, findHeldActions } from './actions-lock';
import {
  type Data,
  listActionReferences,
  listLocalActions,
  listTemplateReferences,
  listWorkflowReferences,
} from './references';
import { type ActionData, actionTarget } from './uses';

interface Facts {
  readonly references: readonly Reference<Data>[];
  /** The folders of the local actions that the file uses, relative to the repository root. */
  readonly localActions?: readonly string[];
}

/** `files`, followed by the local actions that they use, at any depth. */
function withLocalActions(view: View<Facts>, files: Iterable<[string, Facts]>): Map<string, Facts> {
  const reachable = new Map(files);
  for (const { localActions = [] } of reachable.values()) {
    for (const path of localActions.flatMap((folder) => ACTION_FILES.map((name) => joinPath(folder, name)))) {
      const facts = reachable.has(path) ? undefined : view.facts(path);
      if (facts) reachable.set(path, facts);
    }
  }
  return reachable;
}

/** The sources that local actions use. Policy checks them even in a vendored or ignored folder. */
function listTransitiveSources(view: View<Facts>): SourceSite[] {
  const used = [...withLocalActions(view, view.own).values()].slice(view.own.size);
  return toSourceSites(used.flatMap(({ references }) => references));
}

/** The repository's workflows that run a local action. Their own scan reports one that is broken. */
function listCallers(view: View<Facts>, action: string): string[] {
  return view.list(WORKFLOWS, ['*.yml', '*.yaml']).filter((workflow) =>
    unlessBroken(() => {
      const facts = view.facts(workflow);
      return facts && withLocalActions(view, [[workflow, facts]]).has(action);
    }),
  );
}

function listReferences(view: View<Facts>): Reference<Data>[] {
  return [...view.own].flatMap(([path, { references }]) => {
    const held = once(() => findHeldActions(view, path, () => listCallers(view, path)));
    return references.map((each) =>
      isFloating(each) && each.source?.kind === 'actions' ? allowIfHeld(each, held()) : each,
    );
  });
}

const targetWithContents = (name: string, data: ActionData): Target => ({
  ...actionTarget(name, data),
  inspectedPaths: [data.folder],
  inspect: async (pin, context) => (await import('./contents')).inspectAction(name, data.folder, pin.value, context),
});

export const reader: Reader<Facts, Data> = {
  extract(file) {
    const read = isWorkflow(file.path) ? listWorkflowReferences : listActionReferences;
    const roots = parseUnlessTemplate(file, undefined, { variables: false });
    if (!roots) return { references: listTemplateReferences(file) };
    return {
      references: dedupeByPosition(roots.flatMap((root) => read(file, root))),
      localActions: roots.flatMap(listLocalActions),
    };
  },
  link: (view) => ({
    references: listReferences(view),
    sources: listTransitiveSources(view),
  }),
  target: ({ name, data }) => (data.kind === 'action' ? targetWithContents(name, data) : imageTarget(data.image)),
  staleRequest: ({ data }, entries) => (data.kind === 'action' ? undefined : findRetaggedRequest(data.image, entries)),
  rewrite: ({ reference: { data }, pin }, entries) => ({
    edits: data.kind === 'action' ? writeRefScalar(data, pin, entries) : writeYamlImage(data, pin),
  }),
};
