// The URLs at which git hosts serve one file of a repository.

import { isCommit, toGitAddress } from '../../targets/git-address';

export interface HostedFile {
  /** The repository that serves the file, as `host/path`. Undefined if the URL may lead out of it. */
  readonly repository?: string;
  /** True if the URL names a commit of that repository. */
  readonly isFixed?: boolean;
}

/** The groups are the repository's host and path, and the ref. GitLab's form comes early: a group may be named `raw`. */
const HOSTED_FILES = [
  /^raw\.githubusercontent\.com\/(?<path>[^/]+\/[^/]+)\/(?<ref>[^/]+)\//i,
  /^(?<host>[^/]+)\/(?<path>.+?)\/-\/(?:raw\/(?<ref>[^/]+)|releases|jobs)\//,
  /^(?<host>[^/]+)\/(?<path>[^/]+\/[^/]+)\/releases\/(?:latest\/)?download\//,
  /^(?<host>[^/]+)\/(?<path>[^/]+\/[^/]+)\/raw\/(?:commit\/)?(?<ref>[^/]+)\//,
];

/** Undefined for a URL of any other form. */
export function parseHostedFile(url: string): HostedFile | undefined {
  const address = toGitAddress(url);
  // The server resolves `..`, so the URL may lead out of the repository that it starts with.
  if (/\/(\.|%2e){2}\//i.test(address)) return {};
  const readings = HOSTED_FILES.map((pattern) => pattern.exec(address)?.groups).filter((each) => each !== undefined);
  const [first] = readings;
  // Only the server knows which reading is right, so the file is fixed only if each gives a commit.
  const isFixed = readings.every(({ ref }) => isCommit(ref));
  return first && { repository: `${first.host ?? 'github.com'}/${first.path}`, isFixed };
}

/** What `[sources] git` judges a download by: its repository, or else its URL. Undefined if neither can be trusted. */
export function findDownloadSource(url: string): string | undefined {
  const hosted = parseHostedFile(url);
  return hosted ? hosted.repository : toGitAddress(url);
}
