// Fetches a subject's lines of a ledger, with their bundles.
import type { GitLookup } from '../model/ports/git';
import { toGitAddress } from '../targets/git-address';
import { groupBy, remember } from '../util/collections';
import { folderOf } from '../util/paths';
import type { AttestationBundle, RecordedRelease } from './bundle';
import { readSigstoreBundle } from './envelope';
import { LEDGER_BRANCH, LEDGER_FILE, parseLedger, toBundleFolder } from './ledger';
import { recordsSubject, type Subject } from './subject';

/** All but the SBOMs, which no rule needs. */
const NEEDED_FILES = /^releases\.jsonl$|^bundles\/.*\/(signature|provenance)[^/]*$/;

type LedgerFiles = ReadonlyMap<string, string>;

interface Ledger {
  readonly releases: readonly RecordedRelease[];
  readonly filesByFolder: ReadonlyMap<string, readonly (readonly [path: string, text: string])[]>;
}

/** The git client gives every pin of a run the same files. */
const parsed = new WeakMap<LedgerFiles, Ledger>();

function parseFiles(files: LedgerFiles, ledger: string): Ledger {
  return {
    releases: parseLedger(files.get(LEDGER_FILE) ?? '', ledger).map((release) => ({ ...release, ledger })),
    filesByFolder: groupBy(files, ([path]) => folderOf(path)),
  };
}

/** A repository without the branch records nothing. */
export async function fetchRecorded(git: GitLookup, url: string, subject: Subject): Promise<AttestationBundle> {
  const commit = (await git.refs(url)).branches.get(LEDGER_BRANCH);
  if (commit === undefined) return { envelopes: [] };
  const files = await git.files(url, commit, NEEDED_FILES);
  const ledger = remember(parsed, files, () => parseFiles(files, toGitAddress(url)));
  const releases = ledger.releases.filter((release) => recordsSubject(release, subject));
  const bundles = releases.flatMap((release) => ledger.filesByFolder.get(toBundleFolder(release)) ?? []);
  return { releases, envelopes: bundles.flatMap(([, text]) => readSigstoreBundle(text) ?? []) };
}
