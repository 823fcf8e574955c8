import type { ProjectConfiguration } from '@nx/devkit';
import { PLUGIN } from './options';

/**
 * What `nx release` needs of a module that `[publish]` names. A module that is no project yet is named after its folder,
 * which no other project can be. The module at the top of a repository has no folder to be named after.
 */
export function publishedProject(folder: string, isProject: boolean): Omit<ProjectConfiguration, 'root'> {
  return {
    ...(!isProject && { name: folder === '.' ? 'root-module' : folder }),
    release: {
      version: {
        versionActions: `${PLUGIN}/version-actions`,
        currentVersionResolver: 'git-tag',
        fallbackCurrentVersionResolver: 'disk',
      },
    },
    targets: {
      'nx-release-publish': {
        executor: `${PLUGIN}:publish`,
        cache: false,
        // Parallel tasks would race for the ledger, and each loser would have to start again.
        parallelism: false,
        metadata: { description: 'Publish the Terraform module, and record it in the ledger' },
      },
    },
  };
}
