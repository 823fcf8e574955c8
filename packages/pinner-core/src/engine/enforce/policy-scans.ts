// The references and sources that each set of rules is applied to. The working tree's rules always apply, and so do
// the base commit's. A change can therefore tighten policy at once, but loosen it only after it is merged.
import { relative, resolve } from 'node:path';
import { toPosix } from '../../host/disk';
import type { Problem } from '../../model/error';
import { type LocatedReference, type LocatedSource, type SiteLocation, withPath } from '../../model/located';
import type { BaseRules } from '../../policy/base';
import { discoveryKey, readWorkingTreeRules, type Rules } from '../../policy/rules';
import { groupBy, remember } from '../../util/collections';
import { leavesWorkspace } from '../../util/paths';
import { Workspace } from '../../workspace/workspace';
import type { Scan } from '../scan/result';
import { createSession, type Session } from '../scan/session';

export type PolicyInput = Pick<Scan, 'references' | 'sources'>;

/** A set of rules, and what a scan finds under the settings of the same pinner.toml. */
export interface PolicyScan {
  readonly rules: Rules;
  readonly references: readonly LocatedReference[];
  readonly sources: readonly LocatedSource[];
  /** Files that could not be read, and that only the base's settings look at. */
  readonly problems: readonly Problem[];
  /** False for a file that pinner does not pin, because it is ignored, vendored or outside the workspace. */
  readonly isDiscovered: (path: string) => boolean;
  /** The working tree's project for a source's `origin`. */
  readonly findProject: (path: string) => string;
}

/** Whether the base's settings can find other references than the working tree's. */
export const discoversDifferently = ({ workspace }: Session, base: BaseRules): boolean =>
  base.root !== '.' || discoveryKey(base.settings.config) !== discoveryKey(workspace.config);

/** Scans some of the working tree's projects under the base's settings. */
type Rescan = (projects: Iterable<string>) => Promise<PolicyScan>;

async function openRescan({ workspace, scope, env, options }: Session, base: BaseRules): Promise<Rescan> {
  const { location, projects } = workspace;
  const root = resolve(location.root, base.root);
  const underBase =
    base.root === '.'
      ? await workspace.withSettings(base.settings)
      : await Workspace.openWithSettings({ ...location, root, start: '.' }, env, base.settings);
  const { scanner } = createSession(underBase, { env, ecosystems: options.ecosystems });
  const toWorkingPath = (path: string): string =>
    base.root === '.' ? path : toPosix(relative(location.root, resolve(root, path)));
  const relocate = <T extends SiteLocation>(site: T): T => withPath(site, toWorkingPath(site.place.path));
  // Group files by the working tree's projects, so that a file that only the base discovers has a project too.
  const inScope = underBase.paths.filter(
    (path) => !leavesWorkspace(toWorkingPath(path)) && scope.isInFolder(toWorkingPath(path)),
  );
  const byProject = groupBy(inScope, (path) => projects.forFile(toWorkingPath(path)));
  return async (wanted) => {
    const paths = [...wanted].flatMap((project) => byProject.get(project) ?? []).sort();
    const { references, sources, problems } = await scanner.scan(paths, 'workspace');
    return {
      rules: base,
      references: references.map(relocate).map((each) => ({ ...each, project: projects.forFile(each.place.path) })),
      sources: sources.map(relocate),
      problems: problems.map((problem) => ({ ...problem, path: problem.path && toWorkingPath(problem.path) })),
      isDiscovered: (path) => underBase.has(path) && !leavesWorkspace(toWorkingPath(path)),
      findProject: (path) => projects.forFile(toWorkingPath(path)),
    };
  };
}

const rescans = new WeakMap<Session, Map<BaseRules, Promise<Rescan>>>();

/**
 * Takes the working tree's scan of `projects`. It is reused for the base commit, unless the base has another root or
 * other discovery settings, such as `ignore` or `[ecosystems]`.
 */
export async function scanForPolicy(
  session: Session,
  { references, sources }: PolicyInput,
  projects: Iterable<string> = session.scope.projects,
): Promise<PolicyScan[]> {
  const { workspace } = session;
  const scanned = {
    references,
    sources,
    problems: [],
    isDiscovered: (path: string) => workspace.has(path),
    findProject: (path: string) => workspace.projects.forFile(path),
  };
  const scans: PolicyScan[] = [{ rules: readWorkingTreeRules(workspace.settings, workspace.files), ...scanned }];
  for (const base of session.bases) {
    const open = (): Promise<Rescan> => openRescan(session, base);
    const opened = remember(rescans, session, () => new Map<BaseRules, Promise<Rescan>>());
    const rescan = discoversDifferently(session, base) ? await remember(opened, base, open) : undefined;
    scans.push(rescan ? await rescan(projects) : { rules: base, ...scanned });
  }
  return scans;
}
