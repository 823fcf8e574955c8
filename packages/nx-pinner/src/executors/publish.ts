import type { ExecutorContext } from '@nx/devkit';
import { publish, type PublishOptions as CoreOptions } from 'pinner-core';
import { findLatestTag } from '../release/latest-tag';
import { type Runner, singleExecutor } from './batch';
import type { CommonOptions } from './options';

interface PublishOptions extends Pick<CommonOptions, 'path' | 'format' | 'verbose'> {
  readonly dryRun?: boolean;
  readonly key?: string;
  /** From `nx release`. A `newVersion` of null means that the project is not part of this release. */
  readonly nxReleaseVersionData?: Readonly<Record<string, { readonly newVersion: string | null } | undefined>>;
}

/** The version that Nx chose, so that its tags and the ledger agree. Undefined if it chose none. */
function findRelease(
  options: PublishOptions,
  context: ExecutorContext,
): Pick<CoreOptions, 'to' | 'commit'> | undefined {
  const given = options.nxReleaseVersionData?.[context.projectName ?? ''];
  if (given) return given.newVersion === null ? undefined : { to: given.newVersion };
  const tag = findLatestTag(context);
  return tag && { to: tag.version, commit: tag.ref };
}

const runPublish: Runner<PublishOptions> = async (_, options, context) => {
  const release = findRelease(options, context);
  if (!release) return [{ success: true, terminalOutput: `${context.projectName} has no new version to publish.\n` }];
  const dryRun = options.dryRun === true || process.env.NX_DRY_RUN === 'true';
  const report = await publish({
    path: context.root,
    modules: [options.path ?? '.'],
    key: options.key,
    dryRun,
    ...release,
  });
  return [{ outcome: { command: 'publish', report, dryRun } }];
};

export const single = singleExecutor(runPublish);
