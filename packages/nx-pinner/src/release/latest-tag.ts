// Finds the tag that `nx release` last made for a project. `nx release publish` alone passes no version.
import { execFileSync } from 'node:child_process';
import type { ExecutorContext } from '@nx/devkit';
// This path is not public, so e2e/install.test.js runs a release under the oldest and the newest supported nx.
import { findMatchingProjects } from 'nx/src/utils/find-matching-projects';

/** The part of nx.json's `release`, or of one of its groups, that names tags. `releaseTagPattern` is Nx 21's key. */
interface TagSettings {
  readonly projects?: string | string[];
  readonly projectsRelationship?: string;
  readonly releaseTag?: { readonly pattern?: string };
  readonly releaseTagPattern?: string;
  readonly groups?: Readonly<Record<string, TagSettings>>;
}

const readPattern = (settings: TagSettings | undefined): string | undefined =>
  settings?.releaseTag?.pattern ?? settings?.releaseTagPattern;

/** The project's tag pattern, with only `{version}` left in it. */
function findPattern({ nxJsonConfiguration, projectGraph, projectName = '' }: ExecutorContext): string {
  const release: TagSettings = nxJsonConfiguration.release ?? {};
  const [groupName = '', group] =
    Object.entries(release.groups ?? {}).find(([, { projects = [] }]) =>
      findMatchingProjects([projects].flat(), projectGraph.nodes).includes(projectName),
    ) ?? [];
  const isIndependent = (group?.projectsRelationship ?? release.projectsRelationship) === 'independent';
  const common = readPattern(release);
  const inherited = group && isIndependent && !common?.includes('{projectName}') ? undefined : common;
  const pattern = readPattern(group) ?? inherited ?? (isIndependent ? '{projectName}@{version}' : 'v{version}');
  return pattern.replaceAll('{projectName}', projectName).replaceAll('{releaseGroupName}', groupName);
}

/** The highest of the project's tags in the history of HEAD. */
export function findLatestTag(context: ExecutorContext): { ref: string; version: string } | undefined {
  const [before = '', after = ''] = findPattern(context).split('{version}');
  const args = ['-c', 'versionsort.suffix=-', 'tag', '--merged=HEAD', '--sort=-version:refname', '--no-column'];
  const tags = execFileSync('git', [...args, '--list', `${before}[0-9]*${after}`], {
    cwd: context.root,
    encoding: 'utf8',
  });
  return tags
    .split('\n')
    .map((tag) => ({ ref: `refs/tags/${tag}`, version: tag.slice(before.length, tag.length - after.length) }))
    .find(({ version }) => /^\d+\.\d+\.\d+/.test(version));
}
