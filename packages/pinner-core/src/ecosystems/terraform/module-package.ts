// Downloads a remote module: its configuration files, and what identifies all of its files.
import type { Checksum } from '../../model/contents';
import { resolveError } from '../../model/error';
import { LIMITS } from '../../model/limits';
import type { Lookups } from '../../model/ports';
import type { GitOrigin } from '../../model/ports/git';
import type { ResolveContext } from '../../model/target';
import type { Unpacked } from '../../syntax/archive';
import { createRunCache } from '../../targets/per-run';
import { asArray, asString, dig } from '../../util/collections';
import { toTreeDigest } from '../../util/digest';
import { globMatcher } from '../../util/glob';
import { ancestry, folderOf, isDotPath, isWithin, joinPath, leavesWorkspace, relativePath } from '../../util/paths';
import { parseModuleAddress, withParameters } from './address';
import { CONFIGURATION_PATH } from './files';
import { findGitOrigin, ociModuleTarget } from './module-targets';

export interface ModulePackage {
  /** The configuration files: their text by path. */
  readonly texts: ReadonlyMap<string, string>;
  /** The module's folder among them. */
  readonly folder: string;
  /** Of the files that `init` puts into the call's folder under .terraform/modules. */
  readonly checksum: Checksum;
  readonly origin?: GitOrigin;
}

export interface PackageLocation {
  /** A source address that is not a registry's. */
  readonly source: string;
  /** The module's folder, relative to the one that `source` names. */
  readonly folder: string;
  /** The registry address that led to `source`, if any. */
  readonly module?: string;
}

/** An archive's files, a commit's, or the source address that an HTTP server names instead. */
type Download = Unpacked | Pick<Required<ModulePackage>, 'texts' | 'origin'> | string;

export const UNSUPPORTED_ADDRESS = 'pinner cannot download from such an address';

/** Many roots may call one module. A run keeps what it has read of each archive, and not the bytes. */
const rememberDownload = createRunCache<Promise<Download>>();

function fetchOnce(lookups: Lookups, key: string, fetch: () => Promise<Uint8Array | string>): Promise<Download> {
  return rememberDownload(lookups, key, async () => {
    const [{ unpack }, answer] = [await import('../../syntax/archive'), await fetch()];
    return typeof answer === 'string' ? answer : unpack(answer, CONFIGURATION_PATH);
  });
}

async function downloadOciPackage(source: string, repository: string, context: ResolveContext): Promise<Download> {
  const oci = await context.lookups.oci();
  const pin = await ociModuleTarget(source, repository).resolve(source, context);
  const layers = asArray((await oci.manifest(repository, pin.digest ?? ''))?.data.layers);
  const zipLayer = layers.find((layer) => dig(layer, 'mediaType') === 'archive/zip');
  const digest = asString(dig(zipLayer, 'digest'));
  if (digest === undefined) throw resolveError('its manifest has no zip layer');
  return fetchOnce(context.lookups, digest, () => oci.blob(repository, digest));
}

export function canDownload(source: string): boolean {
  const { kind } = parseModuleAddress(source);
  return kind === 'git' || kind === 'oci' || (kind === 'other' && /^(https?::)?https?:\/\//.test(source));
}

async function download({ source, module }: PackageLocation, context: ResolveContext): Promise<Download> {
  const { lookups } = context;
  const [address, origin] = [parseModuleAddress(source), await findGitOrigin(source, context)];
  if (origin)
    return { origin, texts: await (await lookups.git()).files(origin.url, origin.commit, CONFIGURATION_PATH) };
  if (address.kind === 'oci') return downloadOciPackage(source, address.repository, context);
  if (address.kind !== 'other' || !canDownload(source)) throw resolveError(UNSUPPORTED_ADDRESS);
  const url = address.url + withParameters(source, ['checksum']).replace(/^[^?]*/, '');
  return fetchOnce(lookups, url, async () => (await lookups.terraform()).download(url, module));
}

/** A source may name its folder by a glob, as `//*` does for the one folder of an archive. */
function expandFolder(paths: Iterable<string>, pattern: string): string {
  if (!/[*?[]/.test(pattern)) return pattern;
  const matches = globMatcher([pattern]);
  return (
    [...paths].flatMap((path) => ancestry(folderOf(path))).find((each) => each !== '.' && matches(each)) ?? pattern
  );
}

function digestFolder({ hashes }: Pick<Unpacked, 'hashes'>, folder: string): Checksum {
  const inside = [...hashes]
    .filter(([path]) => isWithin(folder, path))
    .map(([path, hash]) => [relativePath(folder, path), hash] as const);
  const copied = inside.filter(([path]) => !isDotPath(path));
  return {
    digest: toTreeDigest(inside),
    ...(copied.length < inside.length && { digestWithoutDotfiles: toTreeDigest(copied) }),
  };
}

export async function fetchPackage(first: PackageLocation, context: ResolveContext): Promise<ModulePackage> {
  // `init` keeps a whole package, but only the named folder of one that an HTTP server sends it on to.
  for (let [location, kept, hops] = [first, '.', 0]; hops <= LIMITS.redirects; hops++) {
    const address = parseModuleAddress(location.source);
    const named = 'folder' in address ? address.folder : '.';
    const pattern = joinPath(named, location.folder);
    if (leavesWorkspace(pattern)) throw resolveError(`its folder ${pattern} leaves the package`);
    if (hops > 0) kept = joinPath(named, kept);
    const answer = await download(location, context);
    if (typeof answer === 'string') {
      location = { ...location, source: answer, folder: pattern };
      continue;
    }
    const { texts } = answer;
    const folder = expandFolder(texts.keys(), pattern);
    if ('hashes' in answer) return { texts, folder, checksum: digestFolder(answer, expandFolder(texts.keys(), kept)) };
    const { origin } = answer;
    if (kept === '.') return { texts, folder, origin, checksum: { commit: origin.commit } };
    // A part of a clone has no .git that could show its commit.
    const hashes = await (await context.lookups.git()).hashes(origin.url, origin.commit, kept);
    return { texts, folder, origin, checksum: digestFolder({ hashes }, kept) };
  }
  throw resolveError(`its address leads to another more than ${LIMITS.redirects} times`);
}
