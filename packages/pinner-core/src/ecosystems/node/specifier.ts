// Parses a dependency's specifier as npm, pnpm and yarn do.
import { isCommit } from '../../targets/git-address';
import { isRange, NPM_DIALECT } from '../../versioning/npm';

export interface RegistrySpecifier {
  readonly kind: 'registry';
  readonly package: string;
  /** The text before the request in an alias: `npm:name@`. */
  readonly prefix: string;
  /** A range or a dist-tag. */
  readonly request: string;
}

export interface GitSpecifier {
  readonly kind: 'git';
  /** The URL to pass to git. */
  readonly url: string;
  /** A branch, a tag or a commit; undefined for the default branch, or where `range` is set. */
  readonly ref?: string;
  /** The range of `#semver:`. */
  readonly range?: string;
  /** The same specifier with its ref or range replaced by `ref`. */
  withRef(ref: string): string;
}

export type Specifier =
  | RegistrySpecifier
  | GitSpecifier
  /** `folder` is set where the manager installs that folder's own dependencies too. */
  | { readonly kind: 'local'; readonly folder?: string }
  | { readonly kind: 'catalog'; readonly catalog: string }
  /** A form that pinner does not rewrite. `exact` if it names one version. */
  | { readonly kind: 'other'; readonly exact: boolean; readonly advice: string };

const NAME = /^(?:@[\w~-][\w.~-]*\/[\w~-]|\w)[\w.~-]*$/;
const HOSTS: Readonly<Record<string, string>> = {
  github: 'github.com',
  gitlab: 'gitlab.com',
  bitbucket: 'bitbucket.org',
  gist: 'gist.github.com',
};
/**
 * The part of a git URL's fragment that selects the revision: yarn's `head=`, `tag=`, `commit=` and `semver=`, and
 * npm's and pnpm's `semver:`.
 */
const SELECTOR = /^(head|tag|commit|semver)[=:](.*)$/;
/** The part of a git URL's fragment that selects a package inside the repository. */
const SUBPACKAGE = /^(path:|workspace=|cwd=)/;

/** Splits `name@range`. The range is undefined if there is no `@`. */
export function splitDescriptor(descriptor: string): [name: string, range: string | undefined] {
  const at = descriptor.indexOf('@', 1);
  return at < 0 ? [descriptor, undefined] : [descriptor.slice(0, at), descriptor.slice(at + 1)];
}

const isRequest = (text: string): boolean => /^[a-z0-9][\w.-]*$/i.test(text) || isRange(text);

function toGitUrl(address: string): string | undefined {
  const [, shortcut = '', path] = /^(github|gitlab|bitbucket|gist):(.+)$/.exec(address) ?? [];
  if (path !== undefined) return `https://${HOSTS[shortcut]}/${path.replace(/\.git$/, '')}.git`;
  if (/^\w[\w.-]*\/[\w.-]+$/.test(address)) return toGitUrl(`github:${address}`);
  // After `ssh://`, npm also takes scp's colon before the path.
  const url = address.replace(/^git\+/, '').replace(/^ssh:\/\/([^/:]+:(?!\d+\/))/, '$1');
  const isGit =
    /^(git[+:]|ssh:|[\w.-]+@[\w.-]+:)/.test(address) ||
    /^https?:\/\/(\S+\.git|(www\.)?(github\.com|gitlab\.com|bitbucket\.org)\/[^/]+\/[^/]+\/?)$/.test(address);
  return isGit ? url : undefined;
}

function parseGit(spec: string): GitSpecifier | undefined {
  const [address = '', fragment = ''] = spec.split(/#(.*)/s);
  const url = toGitUrl(address);
  if (url === undefined) return undefined;
  const separator = fragment.includes('::') ? '::' : '&';
  const parts = fragment.split(separator).filter(Boolean);
  const refPart = parts.find((part) => !SUBPACKAGE.test(part));
  const [, selector, value = refPart] = SELECTOR.exec(refPart ?? '') ?? [];
  const withRef = (ref: string): string => {
    const usesKeys = parts.some((part) => /^[a-z]+=/.test(part));
    const text = usesKeys ? `${isCommit(ref) ? 'commit' : 'head'}=${ref}` : ref;
    const next = refPart === undefined ? [text, ...parts] : parts.map((part) => (part === refPart ? text : part));
    return `${address}#${next.join(separator)}`;
  };
  const range = value?.replace(/%[0-7][0-9a-f]/gi, decodeURIComponent);
  return { kind: 'git', url, withRef, ...(selector === 'semver' ? { range } : { ref: value }) };
}

function parseRegistry(name: string, spec: string): RegistrySpecifier | undefined {
  const aliased = spec.startsWith('npm:') ? spec.slice('npm:'.length) : undefined;
  const registry = (target: string, prefix: string, request: string): RegistrySpecifier | undefined =>
    NAME.test(target) && isRequest(request) ? { kind: 'registry', package: target, prefix, request } : undefined;
  if (aliased === undefined) return registry(name, '', spec);
  // yarn and pnpm read `npm:^1.0.0` as a range of the package that the key names.
  if (isRange(aliased)) return registry(name, 'npm:', aliased);
  const [target, request = ''] = splitDescriptor(aliased);
  return registry(target, `npm:${target}@`, request);
}

function parseOther(spec: string): Specifier {
  if (/^https?:/.test(spec)) {
    return { kind: 'other', exact: false, advice: 'a URL can serve other bytes tomorrow: use a registry or a commit' };
  }
  // `jsr:@scope/name@1.0.0`, and `patch:name@npm%3A1.0.0#file`.
  const request = /^(?:jsr|patch):([^#]*)/
    .exec(spec)?.[1]
    ?.split(/@|%3A|:/)
    .at(-1);
  const advice = `pinner does not ${request === undefined ? 'know' : 'rewrite'} this form: write an exact version by hand`;
  return { kind: 'other', exact: NPM_DIALECT.exact(request ?? '') !== undefined, advice };
}

export function parseSpecifier(name: string, spec: string): Specifier {
  if (spec.startsWith('catalog:')) return { kind: 'catalog', catalog: spec.slice('catalog:'.length) || 'default' };
  if (/^(workspace:|link:|~?\/|[A-Za-z]:[\\/])/.test(spec)) return { kind: 'local' };
  if (/^(file:|portal:|\.)/.test(spec)) return { kind: 'local', folder: spec.replace(/^(file|portal):/, '') };
  if (/^[^:]*\.(tgz|tar|tar\.gz)$/.test(spec)) return { kind: 'local' };
  if (!NAME.test(name)) return { kind: 'other', exact: false, advice: 'this is not the name of a package' };
  return parseRegistry(name, spec) ?? parseGit(spec) ?? parseOther(spec);
}

/** The version or commit that a specifier names, if it names just one. */
export function readExactValue(specifier: Specifier): string | undefined {
  if (specifier.kind === 'registry') return NPM_DIALECT.exact(specifier.request);
  return specifier.kind === 'git' && isCommit(specifier.ref) ? specifier.ref : undefined;
}

/** The specifier that names just this version or commit. */
export const toPinnedSpec = (specifier: RegistrySpecifier | GitSpecifier, value: string): string =>
  specifier.kind === 'git' ? specifier.withRef(value) : specifier.prefix + value;
