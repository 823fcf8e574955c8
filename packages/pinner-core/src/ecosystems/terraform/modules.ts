// Turns `module` blocks into references.
import type { PinnableReference, Reference, Site, Source } from '../../model/reference';
import type { Spanned } from '../../model/text';
import { isJson } from '../../syntax/hcl/edit';
import { readLabel } from '../../syntax/label-comment';
import { isCommit, toGitCoordinates, toGitSourceName } from '../../targets/git-address';
import { toOciCoordinates } from '../../targets/image';
import { isDigest, isTag, listRepositoryNames } from '../../targets/image-name';
import { groupBy } from '../../util/collections';
import { joinPath } from '../../util/paths';
import { MODULE_DIALECT } from '../../versioning/terraform';
import {
  isShallow,
  type ModuleAddress,
  parseSource,
  readParameter,
  registryCoordinates,
  registryNames,
} from './address';
import { rawText, toConstraintReference } from './constraint';
import type { ModuleData } from './data';
import { attributeSpan } from './extract';
import type { ModuleCall, SourcedCall } from './module-call';

/** A call, with override files applied. */
export interface MergedCall {
  readonly site: Site;
  /** The source as text, and as an address; undefined if it is computed. */
  readonly text?: string;
  readonly address?: ModuleAddress;
  readonly source: Source;
  /** A local call has none. */
  readonly reference?: Reference<ModuleData>;
  /** False if an override file puts another source or version in its place. */
  readonly effective: boolean;
}

/** The fields of a call that are needed to find the local folder that it points at. */
export type LocalCall = Pick<MergedCall, 'address'> & { readonly site: { readonly path: string } };

export function toPolicySource(address: ModuleAddress | undefined, defaultHost: string): Source {
  const kind = 'modules';
  if (!address) return { kind, names: [] };
  switch (address.kind) {
    case 'local':
      return { kind, names: [address.path] };
    case 'registry':
      return {
        kind,
        names: registryNames(address, defaultHost),
        module: { kind: 'registry', address: `${address.host ?? defaultHost}/${address.name}` },
      };
    case 'oci':
      return { kind, names: listRepositoryNames(address.repository).slice(0, 1), oci: address.repository };
    default:
      // Clients disagree on whether the host of `https://one\@other` is `one` or `other`.
      return {
        kind,
        names: /^[^@]*\\.*@/.test(address.url) ? [] : [toGitSourceName(address.url)],
        module: address.kind === 'git' ? { kind: 'git', folders: [joinPath(address.folder)] } : undefined,
      };
  }
}

function readSourceLabel({ file, source }: SourcedCall): Spanned | undefined {
  return isJson(file) ? undefined : readLabel(file, source.value.end);
}

/** The fields of a pinnable reference that depend on the kind of source. */
type SourceFields = Pick<PinnableReference<ModuleData>, 'coordinates' | 'pin' | 'data'>;

const toSubpath = ({ folder }: { readonly folder: string }): string | undefined =>
  joinPath(folder) === '.' ? undefined : joinPath(folder);

function toGitFields(call: SourcedCall, source: string, url: string, subpath?: string): SourceFields {
  const ref = readParameter(source, 'ref');
  // A shallow clone cannot fetch a commit, so `init` fails until `pin` has removed `depth`.
  const isPinned = ref !== undefined && isCommit(ref) && !isShallow(source);
  const label = isCommit(ref) ? readSourceLabel(call) : undefined;
  return {
    coordinates: toGitCoordinates(url, subpath),
    pin: isPinned ? { value: ref, label: label?.value } : undefined,
    data: { kind: 'git', call, source, url, label },
  };
}

function toOciFields(call: SourcedCall, source: string, repository: string, subpath?: string): SourceFields {
  const digest = readParameter(source, 'digest') ?? '';
  const comment = isDigest(digest) ? readSourceLabel(call) : undefined;
  const label = comment && isTag(comment.value) ? comment : undefined;
  return {
    coordinates: { ...toOciCoordinates(repository), subpath },
    pin: isDigest(digest) ? { value: `${repository}@${digest}`, digest, label: label?.value } : undefined,
    data: { kind: 'oci', call, source, repository, label },
  };
}

/** `sourced` gives the source, and `versioned` the version. They differ only across override files. */
function toMergedCall(
  sourced: SourcedCall,
  versioned: ModuleCall | undefined,
  effective: boolean,
  defaultHost: string,
): MergedCall {
  const { file, name, block, source: attribute } = sourced;
  const text = attribute.value.literal();
  const address = text === undefined ? undefined : parseSource(file.path, text);
  const site = { name, path: file.path, span: attributeSpan(attribute) };
  const source = toPolicySource(address, defaultHost);
  const base = {
    ...site,
    source,
    ignoreCommentOffsets: [block.start],
    written: text ?? rawText(file, attribute.value),
  };
  const call = (reference?: Reference<ModuleData>): MergedCall => ({
    site,
    text,
    address,
    source,
    reference,
    effective,
  });
  const unpinnable = (reason: string): MergedCall => call({ ...base, state: 'unpinnable', reason });

  if (text === undefined || !address)
    return unpinnable('the source is computed; write it out, with its version or ref');
  const metadata = { source_type: address.kind };
  switch (address.kind) {
    case 'local':
      return call();
    case 'git':
      return call({
        ...base,
        metadata,
        state: 'pinnable',
        ...toGitFields(sourced, text, address.url, toSubpath(address)),
      });
    case 'oci':
      return call({
        ...base,
        metadata,
        state: 'pinnable',
        ...toOciFields(sourced, text, address.repository, toSubpath(address)),
      });
    case 'other':
      if (readParameter(text, 'checksum')?.startsWith('file:') === false)
        return call({ ...base, state: 'allowed', reason: 'its checksum fixes it' });
      return unpinnable(
        'pinner cannot tell what this address will serve; add ?checksum=sha256:…, or use a registry or git',
      );
    case 'registry': {
      const common = { ...base, metadata, coordinates: registryCoordinates(address, defaultHost, toSubpath(address)) };
      const data = { call: sourced, source: text, address: `${address.host ?? defaultHost}/${address.name}` };
      if (address.tfr) {
        const constraint = { file, dialect: MODULE_DIALECT, implicit: readParameter(text, 'version') };
        return call(toConstraintReference({ ...common, data: { ...data, kind: 'tfr' } }, constraint));
      }
      const versionCall = versioned ?? sourced;
      const version = versionCall.version?.value;
      const span = versionCall.version ? attributeSpan(versionCall.version) : site.span;
      const ignoreCommentOffsets = [versionCall.block.start, ...(versionCall.source ? [versionCall.source.start] : [])];
      return call(
        toConstraintReference(
          { ...common, span, ignoreCommentOffsets, data: { ...data, kind: 'registry', version } },
          { file: versionCall.file, dialect: MODULE_DIALECT, expression: version },
        ),
      );
    }
  }
}

/**
 * Merges the blocks of one module name: the base block, then its overrides. Each `version` is paired with the last
 * `source` that comes before the next `version`.
 */
function mergeLayers(layers: readonly ModuleCall[], defaultHost: string): MergedCall[] {
  const isSourced = (layer: ModuleCall): layer is SourcedCall => layer.source !== undefined;
  const versions = layers.filter((layer) => layer.version);
  const sources = layers.filter(isSourced);
  const sourceFor = (index: number): SourcedCall | undefined => {
    const next = versions[index + 1];
    return layers.slice(0, next && layers.indexOf(next)).findLast(isSourced);
  };
  return sources.flatMap((sourced) => {
    const last = sourced === sources.at(-1);
    const paired = versions.filter((_, index) => sourceFor(index) === sourced);
    const calls = paired.map((layer) => toMergedCall(sourced, layer, last && layer === versions.at(-1), defaultHost));
    const single = calls.at(-1) ?? toMergedCall(sourced, undefined, last, defaultHost);
    if (single.address?.kind !== 'registry') return [single];
    if (calls.length > 0 || versions.length === 0) return calls.length > 0 ? calls : [single];
    // Adding a version to this block would conflict with the version that belongs to the overriding source.
    const reason = 'an override file replaces this source';
    return [
      {
        ...single,
        reference: {
          ...single.site,
          state: 'allowed',
          reason,
          written: single.text ?? '',
          source: single.source,
          coordinates: single.reference?.coordinates,
        },
      },
    ];
  });
}

/**
 * Merges each of `overrides` into the base block of the same name. Two base blocks of one name, as in main.tf and
 * main.tofu, stay separate calls, and the last one gets the overrides.
 */
export function mergeCalls(
  bases: readonly ModuleCall[],
  overrides: readonly ModuleCall[],
  defaultHost: string,
): MergedCall[] {
  const overridesByName = groupBy(overrides, (call) => call.name);
  const last = new Map(bases.map((call) => [call.name, call]));
  const orphans = [...overridesByName].flatMap(([name, layers]) => (last.has(name) ? [] : [layers]));
  const layersByBase = bases.map((call) => [
    call,
    ...((last.get(call.name) === call && overridesByName.get(call.name)) || []),
  ]);
  return [...layersByBase, ...orphans].flatMap((layers) => mergeLayers(layers, defaultHost));
}
