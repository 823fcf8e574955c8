import { joinPath } from '../util/paths';

/** Where a project keeps one ecosystem's attestations. Each has a folder, so that a narrowed run can tidy its own. */
export const storeFolder = (project: string, ecosystem: string): string =>
  joinPath(project, '.pinner/attestations', ecosystem);

/** Matches the names that `dossierName` gives. Nothing else is ever removed, even where a link leads the store astray. */
export const BUNDLE_FILE_NAMES = [`*-${'[0-9a-f]'.repeat(16)}.json`];
