import { joinPath } from '../../model/paths';

/** Where a project keeps one ecosystem's attestations. Each has a folder, so that a narrowed run can tidy its own. */
export const storeOf = (project: string, ecosystem: string): string =>
  joinPath(project, '.pinner/attestations', ecosystem);
