// Joins the builds of several files into the image names that the repository produces.
import type { Files } from '../model/files';
import type { SourceFile } from '../model/text';
import { groupBy, unique } from '../util/collections';
import { findReachable } from '../util/graph';
import { type Build, parseBuilds } from './parse';

/** One way in which the repository provides an image name. */
interface Builder {
  readonly repository: string;
  /** The files that together define the build. */
  readonly witnesses: readonly string[];
  /** Whether a reference in this file gets the built image rather than one from a registry. */
  appliesTo(path: string): boolean;
}

function listBuilders(builds: readonly Build[]): Builder[] {
  const services = groupBy(builds, ({ service }) => service);
  const findService = (service: string | undefined): Build[] => (service ? (services.get(service) ?? []) : []);
  return builds.flatMap((build) => {
    // The service itself, then those that it extends.
    const extendsChain = findReachable([build], ({ parentService }) => findService(parentService));
    const withDockerfile = [...extendsChain].find(({ dockerfile }) => dockerfile !== undefined);
    if (!withDockerfile) return [];
    const withName = [...extendsChain].find(({ repository }) => repository !== undefined);
    return (withName ? [withName] : findService(build.service)).flatMap(({ repository, path }): Builder[] => {
      const witnesses = [withDockerfile.path, build.path, path];
      // A Dockerfile whose `FROM` is the name that it builds still pulls that image.
      return repository ? [{ repository, witnesses, appliesTo: (file) => file !== withDockerfile.dockerfile }] : [];
    });
  });
}

/** Returns the files that build the image `repository` for a reference in the file `path`. Empty if it is pulled. */
export type FindBuildFiles = (repository: string, path: string) => string[];

export function indexBuilds(files: Files, buildFiles: readonly SourceFile[]): FindBuildFiles {
  const builds = buildFiles.flatMap(({ path }) => files.parse(path, parseBuilds) ?? []);
  const builders = groupBy(listBuilders(builds), ({ repository }) => repository);
  return (repository, path) =>
    unique((builders.get(repository) ?? []).filter((each) => each.appliesTo(path)).flatMap((each) => each.witnesses));
}
