// What each set of rules gets to judge. The working tree's rules always apply, and the base's beside them: a change can
// tighten policy at once, and widen it only once it is merged.
import { relative, resolve } from 'node:path';
import { toPosix } from '../../host/disk';
import { groupBy, remember } from '../../util/collections';
import type { Problem } from '../../model/error';
import type { LocatedReference, LocatedSource } from '../../model/located';
import { isWithin, leavesWorkspace } from '../../util/paths';
import type { Place } from '../../model/text';
import type { BaseRules } from '../../policy/base';
import { type Rules, discoveryKey, workingRules } from '../../policy/rules';
import { Workspace } from '../../workspace/workspace';
import type { Scan } from '../scan/scanner';
import { type Session, createSession } from '../scan/session';

/** A set of rules, and all that is seen under the settings that came with them. */
export interface PolicyScan {
  readonly rules: Rules;
  readonly references: readonly LocatedReference[];
  readonly sources: readonly LocatedSource[];
  /** Files that could not be read, and that only the base's settings look at. */
  readonly problems: readonly Problem[];
  /** Whether the file of a source is one that some project answers for. */
  readonly discovers: (path: string) => boolean;
}

/** Whether the base's settings see other references than the working tree's do. */
export const discoversDifferently = ({ workspace }: Session, base: BaseRules): boolean =>
  base.root !== '.' || discoveryKey(base.settings.config) !== discoveryKey(workspace.config);

/** Scans some of the working tree's projects as the base would. */
type Rescan = (projects: Iterable<string>) => Promise<PolicyScan>;

async function openRescan({ workspace, scope, env, options }: Session, base: BaseRules): Promise<Rescan> {
  const { location, projects } = workspace;
  const root = resolve(location.root, base.root);
  const seen =
    base.root === '.'
      ? await workspace.withSettings(base.settings)
      : await Workspace.under({ ...location, root, start: '.' }, env, base.settings);
  const { scanner } = createSession(seen, { env, ecosystems: options.ecosystems });
  const here = (path: string): string =>
    base.root === '.' ? path : toPosix(relative(location.root, resolve(root, path)));
  const moved = <T extends { readonly place: Place }>(item: T): T => ({
    ...item,
    place: { ...item.place, path: here(item.place.path) },
  });
  // The working tree says which project answers for a file, so that each has one, also if only the base sees it.
  const inScope = seen.paths.filter((path) => !leavesWorkspace(here(path)) && isWithin(scope.folder, here(path)));
  const byProject = groupBy(inScope, (path) => projects.of(here(path)));
  return async (wanted) => {
    const paths = [...wanted].flatMap((project) => byProject.get(project) ?? []).sort();
    const { references, sources, problems } = await scanner.scan(paths, 'workspace');
    return {
      rules: base,
      references: references.map(moved).map((found) => ({ ...found, project: projects.of(found.place.path) })),
      sources: sources.map(moved),
      problems: problems.map((problem) => ({ ...problem, path: problem.path && here(problem.path) })),
      discovers: (path) => seen.has(path) && !leavesWorkspace(here(path)),
    };
  };
}

const rescans = new WeakMap<Session, Map<BaseRules, Promise<Rescan>>>();

/** `scan` is the working tree's scan of `projects`. It serves for the base as well, unless that sees otherwise. */
export async function scanForPolicy(
  session: Session,
  { references, sources }: Pick<Scan, 'references' | 'sources'>,
  projects: Iterable<string> = session.scope.projects,
): Promise<PolicyScan[]> {
  const { workspace } = session;
  const scanned = { references, sources, problems: [], discovers: (path: string) => workspace.has(path) };
  const dockets: PolicyScan[] = [{ rules: workingRules(workspace.settings, workspace.files), ...scanned }];
  for (const base of session.bases) {
    const open = (): Promise<Rescan> => openRescan(session, base);
    const opened = remember(rescans, session, () => new Map<BaseRules, Promise<Rescan>>());
    const rescan = discoversDifferently(session, base) ? await remember(opened, base, open) : undefined;
    dockets.push(rescan ? await rescan(projects) : { rules: base, ...scanned });
  }
  return dockets;
}
