// Reads who built an artifact, and from what, in SLSA v0.1, v0.2 and v1.
import { toGitAddress } from '../targets/git-address';
import { asArray, asString, dig } from '../util/collections';

export interface Provenance {
  readonly builder?: string;
  /** The source repository, as `host/path`. */
  readonly repository?: string;
  readonly commit?: string;
}

/** `git+https://host/path.git@refs/heads/main` as `host/path`. */
export const toRepositoryName = (uri: string): string =>
  toGitAddress(uri.replace(/^([\w+]+:\/\/[^/]*\/[^@]*)@.*/s, '$1'));

export function readProvenance(predicate: unknown): Provenance {
  const parameters = dig(predicate, 'buildDefinition', 'externalParameters');
  const inputs = asArray(dig(predicate, 'buildDefinition', 'resolvedDependencies') ?? dig(predicate, 'materials'));
  const configSources = [dig(parameters, 'configSource'), dig(predicate, 'invocation', 'configSource')];
  // SLSA leaves the place of the source to each builder. These are pinner's, GitHub's, GitLab's and BuildKit's.
  const [uri] = [
    dig(parameters, 'repository'),
    dig(parameters, 'workflow', 'repository'),
    dig(parameters, 'source'),
    ...[...configSources, inputs[0]].map((source) => dig(source, 'uri')),
  ].flatMap((each) => asString(each) || []);
  const repository = uri === undefined ? undefined : toRepositoryName(uri);
  const [commit] = [...configSources, ...inputs]
    .filter((source) => toRepositoryName(asString(dig(source, 'uri')) ?? '') === repository)
    .flatMap((source) => asString(dig(source, 'digest', 'gitCommit') ?? dig(source, 'digest', 'sha1')) ?? []);
  const builder = asString(dig(predicate, 'runDetails', 'builder', 'id') ?? dig(predicate, 'builder', 'id'));
  return { builder, repository, commit };
}
