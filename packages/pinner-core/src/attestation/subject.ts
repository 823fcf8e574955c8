import type { Pin, Source } from '../model/reference';
import { unique } from '../util/collections';
import { isWithin, joinPath, nameOf } from '../util/paths';
import type { ModuleRelease } from './ledger';

/** The artifact that must be attested. `repository` is its address, with the host. */
export type Subject = { readonly repository: string } & (
  | { readonly kind: 'digest'; readonly digest: string }
  /** A chart in an OCI registry, and a module in a Terraform registry. */
  | { readonly kind: 'chart' | 'registry'; readonly version: string }
  | { readonly kind: 'git'; readonly folder: string; readonly commit: string }
);

/** What a pin of this source stands for. Empty if nothing could be attested for such a source. */
export function listSubjects({ names: [name = ''], oci, module }: Source, { value, digest }: Pin): Subject[] {
  if (oci !== undefined && digest !== undefined) return [{ kind: 'digest', repository: oci, digest }];
  if (oci !== undefined) return [{ kind: 'chart', repository: oci, version: value }];
  if (module?.kind === 'registry')
    return [{ kind: 'registry', repository: module.address.toLowerCase(), version: value.replace(/^v/, '') }];
  const commit = value.toLowerCase();
  // On Windows, `net/..\db` leads out of `net`, and elsewhere it does not. Both readings must be attested.
  const folders = (module?.folders ?? []).flatMap((folder) => [folder, joinPath(folder.replaceAll('\\', '/'))]);
  return unique(folders).map((folder) => ({ kind: 'git', repository: name, folder, commit }));
}

export function showSubject(subject: Subject): string {
  const { repository } = subject;
  if (subject.kind === 'digest') return `${repository}@${subject.digest}`;
  if (subject.kind !== 'git') return `${repository}:${subject.version}`;
  return `${repository}${subject.folder === '.' ? '' : `//${subject.folder}`}@${subject.commit}`;
}

/** The last part of the subject's address that tells it from others. */
export function toShortName(subject: Subject): string {
  if (subject.kind === 'registry') return subject.repository.split('/').at(-2) ?? '';
  return nameOf(subject.kind === 'git' && subject.folder !== '.' ? subject.folder : subject.repository);
}

/** Whether a line of a ledger is about this subject. A release covers the submodules in its folder. */
export function recordsSubject(release: ModuleRelease, subject: Subject): boolean {
  if (subject.kind === 'git') return release.commit === subject.commit && isWithin(release.module, subject.folder);
  if (release.name !== toShortName(subject)) return false;
  return subject.kind === 'digest' ? release.manifest === subject.digest : release.version === subject.version;
}
