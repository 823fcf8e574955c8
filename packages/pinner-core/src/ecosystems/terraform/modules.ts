// From `module` blocks to references.
import { groupBy } from '../../util/collections';
import type { LockEntry } from '../../model/lock';
import type { Pin, PinnableReference, Reference, Site, Source } from '../../model/reference';
import type { Edit, Located } from '../../model/text';
import { replace } from '../../syntax/edits';
import { addAfter, isJson } from '../../syntax/hcl/edit';
import { type HclAttribute, quote } from '../../syntax/hcl/tree';
import { readLabel, staleLabel, writeLabel } from '../../syntax/label-comment';
import { MODULE_DIALECT } from '../../versioning/terraform';
import { gitSourceName, isCommit } from '../../targets/git';
import { isDigest, isTag, repositoryNames } from '../../targets/image-name';
import { type ModuleAddress, parameter, parseModuleAddress, registryNames, withParameters } from './address';
import { constraintReference, rawText } from './constraint';
import type { ModuleCall } from './extract';
import { gitModuleTarget, ociModuleTarget, registryModuleTarget, withRef } from './module-targets';

type SourcedCall = ModuleCall & { readonly source: HclAttribute };

/** A call, with override files applied. */
export interface Call {
  readonly site: Site;
  /** The source as text, and as an address; undefined if it is computed. */
  readonly text?: string;
  readonly address?: ModuleAddress;
  readonly source: Source;
  /** A local call has none. */
  readonly reference?: Reference;
  /** False if an override file puts another source or version in its place. */
  readonly effective: boolean;
}

/** As much of a call as it takes to follow it. */
export type LocalCall = Pick<Call, 'address'> & { readonly site: { readonly path: string } };

function policySource(address: ModuleAddress | undefined, defaultHost: string): Source {
  const kind = 'modules';
  if (!address) return { kind, names: [] };
  switch (address.kind) {
    case 'local':
      return { kind, names: [address.path] };
    case 'registry':
      return { kind, names: registryNames(address, defaultHost) };
    case 'oci':
      return { kind, names: repositoryNames(address.repository).slice(0, 1), oci: address.repository };
    default:
      return { kind, names: [gitSourceName(address.url)] };
  }
}

function labelOf({ file, source }: SourcedCall): Located | undefined {
  return isJson(file) ? undefined : readLabel(file, source.value.end);
}

function rewriteSource(
  { file, source }: SourcedCall,
  text: string,
  label?: string,
  old?: Located,
  entries: readonly LockEntry[] = [],
): Edit[] {
  const { end } = source.value;
  const comment = isJson(file) ? [] : writeLabel(file, end, label, old ?? staleLabel(file, end, entries));
  return [replace(file.path, source.value, quote(text)), ...comment];
}

type Body = Pick<PinnableReference, 'target' | 'pin' | 'rewrite' | 'supersede'>;

function gitModule(call: SourcedCall, text: string, url: string): Body {
  const ref = parameter(text, 'ref');
  const label = isCommit(ref) ? labelOf(call) : undefined;
  return {
    target: gitModuleTarget(text, url, label?.value),
    pin: ref !== undefined && isCommit(ref) ? { value: ref, label: label?.value } : undefined,
    rewrite: (pin, entries) => rewriteSource(call, withRef(text, pin.value), pin.label, label, entries),
  };
}

function ociModule(call: SourcedCall, text: string, repository: string): Body {
  const digest = parameter(text, 'digest') ?? '';
  const comment = isDigest(digest) ? labelOf(call) : undefined;
  const label = comment && isTag(comment.value) ? comment : undefined;
  const pin: Pin | undefined = isDigest(digest) ? { value: `${repository}@${digest}`, label: label?.value } : undefined;
  const selecting = (selector: string): string => withParameters(text, ['tag', 'digest'], selector);
  return {
    target: ociModuleTarget(text, repository, label?.value),
    pin,
    rewrite: (next, entries) =>
      rewriteSource(call, selecting(`digest=${next.value.split('@')[1]}`), next.label, label, entries),
    supersede(entries) {
      const tags = entries.flatMap(({ pinned, metadata }) =>
        pinned === pin?.value && metadata.ref ? [metadata.ref] : [],
      );
      return label && tags.length > 0 && !tags.includes(label.value) ? selecting(`tag=${label.value}`) : undefined;
    },
  };
}

/** `sourced` gives the source, and `versioned` the version. They differ only across override files. */
function toCall(
  sourced: SourcedCall,
  versioned: ModuleCall | undefined,
  effective: boolean,
  defaultHost: string,
): Call {
  const { file, name, block, source: attribute } = sourced;
  const text = attribute.value.literal();
  const address = text === undefined ? undefined : parseModuleAddress(text);
  const site = { name, path: file.path, offset: attribute.start };
  const source = policySource(address, defaultHost);
  const base = {
    source,
    ignoreCommentOffsets: [block.start],
    written: text ?? rawText(file, attribute.value),
    ...site,
  };
  const call = (reference?: Reference): Call => ({ site, text, address, source, reference, effective });
  const unpinnable = (reason: string): Call => call({ ...base, state: 'unpinnable', reason });

  if (text === undefined || !address)
    return unpinnable('the source is computed; write it out, with its version or ref');
  const notes = { source_type: address.kind };
  switch (address.kind) {
    case 'local':
      return call();
    case 'git':
      return call({ ...base, notes, state: 'pinnable', ...gitModule(sourced, text, address.url) });
    case 'oci':
      return call({ ...base, notes, state: 'pinnable', ...ociModule(sourced, text, address.repository) });
    case 'other':
      if (parameter(text, 'checksum')?.startsWith('file:') === false)
        return call({ ...base, state: 'allowed', reason: 'its checksum fixes it' });
      return unpinnable(
        'pinner cannot tell what this address will serve; add ?checksum=sha256:…, or use a registry or git',
      );
    case 'registry': {
      const target = registryModuleTarget(text, `${address.host ?? defaultHost}/${address.name}`);
      const common = { name, source, notes, target, dialect: MODULE_DIALECT };
      if (address.tfr) {
        const add = (version: string): Edit[] =>
          rewriteSource(sourced, withParameters(text, ['version'], `version=${version}`));
        return call(
          constraintReference({
            ...common,
            file,
            offset: site.offset,
            ignoreCommentOffsets: base.ignoreCommentOffsets,
            implicit: parameter(text, 'version'),
            add,
          }),
        );
      }
      const holder = versioned ?? sourced;
      const ignoreCommentOffsets = [holder.block.start, ...(holder.source ? [holder.source.start] : [])];
      const add = (version: string): Edit[] => addAfter(file, attribute, 'version', version, block);
      const place = {
        file: holder.file,
        offset: holder.version?.start ?? site.offset,
        ignoreCommentOffsets,
        expression: holder.version?.value,
      };
      return call(constraintReference({ add, ...common, ...place }));
    }
  }
}

/** One label's blocks, the base first. Each `version` goes with the source in force until the next `version`. */
function layered(layers: readonly ModuleCall[], defaultHost: string): Call[] {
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
    const calls = paired.map((layer) => toCall(sourced, layer, last && layer === versions.at(-1), defaultHost));
    const alone = calls.at(-1) ?? toCall(sourced, undefined, last, defaultHost);
    if (alone.address?.kind !== 'registry') return [alone];
    if (calls.length > 0 || versions.length === 0) return calls.length > 0 ? calls : [alone];
    // A version added here would clash with the one that the block has for the overriding source.
    const reason = 'an override file replaces this source';
    return [
      {
        ...alone,
        reference: { ...alone.site, state: 'allowed', reason, written: alone.text ?? '', source: alone.source },
      },
    ];
  });
}

/** `overrides` merge into the blocks of their label. Two base blocks of one label, as in .tf and .tofu twins, stand apart. */
export function callsOf(bases: readonly ModuleCall[], overrides: readonly ModuleCall[], defaultHost: string): Call[] {
  const overridesOf = groupBy(overrides, (call) => call.name);
  const last = new Map(bases.map((call) => [call.name, call]));
  const orphans = [...overridesOf].flatMap(([name, layers]) => (last.has(name) ? [] : [layers]));
  const stacks = bases.map((call) => [call, ...((last.get(call.name) === call && overridesOf.get(call.name)) || [])]);
  return [...stacks, ...orphans].flatMap((layers) => layered(layers, defaultHost));
}
