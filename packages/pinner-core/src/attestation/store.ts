import { joinPath } from '../util/paths';

/** The folder of one ecosystem's bundles. Each has its own, so that an `--ecosystem` run can remove its unused ones. */
export const storeFolder = (project: string, ecosystem: string): string =>
  joinPath(project, '.pinner/attestations', ecosystem);

/** Matches the names from `bundleFileName`. Only these are ever removed, even if the store is a link to elsewhere. */
export const BUNDLE_FILE_NAMES = [`*-${'[0-9a-f]'.repeat(16)}.json`];
