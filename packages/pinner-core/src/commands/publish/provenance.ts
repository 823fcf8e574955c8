// SLSA v1 provenance for a release.
import { version } from '../../../package.json';
import type { ModuleRelease } from '../../attestation/ledger';
import type { Environment } from '../../host/environment';

export const PROVENANCE_PREDICATE = 'https://slsa.dev/provenance/v1';

/** The pipeline and its run, in the spelling that each service's own Sigstore certificates have. */
function identifyBuild(env: Environment): { builder?: string; run?: string } {
  if (env.GITHUB_WORKFLOW_REF) {
    const [server, run] = [env.GITHUB_SERVER_URL, `runs/${env.GITHUB_RUN_ID}/attempts/${env.GITHUB_RUN_ATTEMPT}`];
    return {
      builder: `${server}/${env.GITHUB_WORKFLOW_REF}`,
      run: `${server}/${env.GITHUB_REPOSITORY}/actions/${run}`,
    };
  }
  if (!env.GITLAB_CI) return {};
  const ref = env.CI_COMMIT_TAG ? `refs/tags/${env.CI_COMMIT_TAG}` : `refs/heads/${env.CI_COMMIT_REF_NAME}`;
  return { builder: `${env.CI_PROJECT_URL}//${env.CI_CONFIG_PATH}@${ref}`, run: env.CI_JOB_URL };
}

/** `repository` is `host/path`. */
export function createProvenance(release: ModuleRelease, repository: string, env: Environment): object {
  const { builder = 'urn:pinner:builder:local', run } = identifyBuild(env);
  const url = repository.startsWith('/') ? `file://${repository}` : `https://${repository}`;
  return {
    buildDefinition: {
      buildType: 'urn:pinner:publish:v1',
      externalParameters: { repository: url, module: release.module, version: release.version },
      resolvedDependencies: [{ uri: `git+${url}@${release.commit}`, digest: { gitCommit: release.commit } }],
    },
    runDetails: {
      builder: { id: env.PINNER_BUILDER || builder, version: { pinner: version } },
      metadata: { invocationId: run, finishedOn: new Date().toISOString() },
    },
  };
}
