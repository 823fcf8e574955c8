// The projects whose pipeline a job starts, or whose artifacts it downloads. GitLab takes no commit for either.
import type { SkippedReference } from '../../model/reference';
import type { YamlNode, YamlScalar } from '../../syntax/yaml';
import { toGitCoordinates } from '../../targets/git-address';
import { toGitSource } from '../shared/yaml-repository';
import { flatten, isOwnProject, type Pipeline, toProjectUrl } from './pipeline';

interface ProjectUse {
  readonly project: YamlScalar | undefined;
  readonly ref: string | undefined;
  readonly cause: string;
}

function listUses(job: YamlNode): ProjectUse[] {
  const trigger = job.get('trigger');
  return [
    {
      project: trigger?.scalar ?? trigger?.get('project')?.scalar,
      ref: trigger?.text('branch'),
      cause: "the job starts that project's pipeline on a branch or tag",
    },
    ...flatten(job.get('needs')).map((need) => ({
      project: need.text('artifacts') === 'false' ? undefined : need.get('project')?.scalar,
      ref: need.text('ref'),
      cause: "the job downloads the artifacts of that project's latest pipeline on a branch or tag",
    })),
  ];
}

export function listOtherProjects({ file: { path }, jobs }: Pipeline, host: string): SkippedReference[] {
  return jobs
    .flatMap(({ value }) => listUses(value))
    .flatMap(({ project: span, ref, cause }): SkippedReference | [] => {
      const name = span?.value.trim().replace(/^\/+|\/+$/g, '');
      if (!span || !name || isOwnProject(name)) return [];
      const url = toProjectUrl(host, name);
      return {
        state: 'unpinnable',
        reason: `${cause}, and GitLab takes no commit there; list the project under \`own\`, or exempt it`,
        name,
        path,
        span,
        written: ref ? `${name}@${ref}` : name,
        coordinates: url === undefined ? undefined : toGitCoordinates(url),
        source: toGitSource(url),
      };
    });
}
