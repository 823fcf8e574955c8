// The ledger: a git branch that has a line for each release of a module, and the Sigstore bundles of those releases.
import { PinnerError } from '../model/error';
import { asString, dig } from '../util/collections';
import { tryParseJson } from '../util/json';
import { joinPath, leavesWorkspace } from '../util/paths';

export const LEDGER_BRANCH = 'pinner/releases';
export const LEDGER_FILE = 'releases.jsonl';

export interface ModuleRelease {
  /** The module's folder, from the top of its repository. */
  readonly module: string;
  /** Its name in a registry. */
  readonly name: string;
  readonly version: string;
  /** The digest of its zip archive. */
  readonly digest: string;
  /** The digest of the OCI manifest of that archive. */
  readonly manifest: string;
  readonly commit: string;
  readonly time: string;
}

const DIGEST = /^sha256:[0-9a-f]{64}$/;
const NUMBER = '(0|[1-9]\\d{0,14})';
const IDENTIFIER = `(${NUMBER}|\\d*[A-Za-z-][0-9A-Za-z-]*)`;

/** A semantic version. It has no build metadata, since an OCI tag cannot hold a `+`. */
export const RELEASE_VERSION = new RegExp(
  `^(?=.{0,128}$)${NUMBER}(\\.${NUMBER}){2}(-${IDENTIFIER}(\\.${IDENTIFIER})*)?$`,
);

/** The keys of a line, in their order. Some of the values become paths, so each has a form. */
const FORMS: Readonly<Record<keyof ModuleRelease, Pick<RegExp, 'test'>>> = {
  module: { test: (path) => path !== '' && joinPath(path) === path && !leavesWorkspace(path) },
  name: /^(?!\.\.?$)[^/\\]+$/,
  version: RELEASE_VERSION,
  digest: DIGEST,
  manifest: DIGEST,
  commit: /^([0-9a-f]{40}|[0-9a-f]{64})$/,
  time: /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ$/,
};

/** The line of a release. Each signed statement holds this same text. */
export const formatRelease = (release: ModuleRelease): string => JSON.stringify(release, Object.keys(FORMS));

function findInvalidKey(data: unknown): string | undefined {
  return Object.entries(FORMS).find(([key, form]) => !form.test(asString(dig(data, key)) ?? ''))?.[0];
}

/** Copies a release from untrusted data, without the keys that a later pinner may add. Undefined if it is not one. */
export const toRelease = (data: unknown): ModuleRelease | undefined =>
  findInvalidKey(data) === undefined ? (JSON.parse(formatRelease(data as ModuleRelease)) as ModuleRelease) : undefined;

/** The releases in the order in which they were recorded. `repository` is for messages. */
export function parseLedger(text: string, repository: string): ModuleRelease[] {
  const releases = new Map<string, ModuleRelease>();
  for (const [index, line] of text.split('\n').entries()) {
    if (line.trim() === '') continue;
    const data = tryParseJson(line);
    const release = toRelease(data);
    if (release && !releases.has(toReleaseTag(release))) {
      releases.set(toReleaseTag(release), release);
      continue;
    }
    const invalid = data === undefined ? 'is not JSON' : `has no valid ${findInvalidKey(data)}`;
    const cause = release ? `records ${showRelease(release)} a second time` : invalid;
    throw new PinnerError({
      code: 'parse',
      message: `line ${index + 1} of ${LEDGER_FILE} in ${repository} ${cause}`,
      hint: `find out who edited the branch ${LEDGER_BRANCH}, and revert that commit`,
    });
  }
  return [...releases.values()];
}

type ReleaseId = Pick<ModuleRelease, 'module' | 'version'>;

export const showRelease = ({ module, version }: ReleaseId): string => `${module} ${version}`;

/** `modules/net/v1.2.0`, or `v1.2.0` for a module at the top of its repository. */
export const toReleaseTag = ({ module, version }: ReleaseId): string => joinPath(module, `v${version}`);

/** The folder of a release's bundles on the branch. */
export const toBundleFolder = (release: ReleaseId): string => `bundles/${toReleaseTag(release)}`;
