// What one folder of a module uses: other folders, files, remote modules and providers.
import type { Config } from '../../../model/config';
import type { Dependency, LocalPath, ModuleUses } from '../../../model/module-format';
import type { SourceFile, Span } from '../../../model/text';
import { applyEdits, replace } from '../../../syntax/edits';
import { type HclBody, quote } from '../../../syntax/hcl/tree';
import { placeAt } from '../../../syntax/lines';
import { folderOf, joinPath } from '../../../util/paths';
import { redact } from '../../../util/redact';
import { PROVIDER_DIALECT } from '../../../versioning/terraform';
import { parseModuleAddress, readParameter, registryCoordinates, TERRAFORM_REGISTRY } from '../address';
import { extract, type Facts, parseConfiguration } from '../extract';
import { constraintOf, type ProviderNeed, readFolder } from '../folder';
import type { MergedCall } from '../modules';

/** The fixed start of a path that is built on `path.module`. */
const PATH_IN_MODULE = /(?<=\$\{\s*path\.module\s*\})\/[^"$%\\\s]*/g;

function listLocalCalls({ file, calls }: Facts): (LocalPath & { readonly span: Span })[] {
  return calls.flatMap(({ source }) => {
    const written = source?.value.literal() ?? '';
    const address = parseModuleAddress(written);
    if (!source || address.kind !== 'local') return [];
    const target = joinPath(folderOf(file.path), address.path);
    return [{ place: placeAt(file, source.start), written, target, span: source.value }];
  });
}

function listReads(file: SourceFile, { attributes, blocks }: HclBody): LocalPath[] {
  const own = attributes.flatMap(({ value: { start, end } }) =>
    [...file.text.slice(start, end).matchAll(PATH_IN_MODULE)].map(({ 0: path, index }) => ({
      place: placeAt(file, start + index),
      written: `\${path.module}${path}`,
      target: joinPath(folderOf(file.path), `.${path}`),
    })),
  );
  return [...own, ...blocks.flatMap((block) => listReads(file, block))];
}

function toModuleDependency({ address, reference, source, text = '' }: MergedCall): Dependency[] {
  if (!address || address.kind === 'local' || !reference) return [];
  const pin = reference.state === 'pinnable' ? reference.pin : undefined;
  const [selector] = ['ref', 'digest', 'tag'].flatMap((key) => readParameter(text, key) ?? []);
  const { coordinates } = reference;
  return [
    {
      kind: 'module',
      name: redact([source.names[0], coordinates?.subpath].filter(Boolean).join('//')),
      requested: address.kind === 'registry' ? reference.written || undefined : selector,
      pinned: pin?.digest ?? pin?.value,
      coordinates,
    },
  ];
}

function toProviderDependency(need: ProviderNeed, defaultHost: string): Dependency[] {
  const { address, status, localName } = need;
  if (status === 'overridden') return [];
  const requested = constraintOf(need) || undefined;
  return [
    {
      kind: 'provider',
      name: address ? `${address.host ?? defaultHost}/${address.name}` : localName,
      requested,
      pinned: requested && PROVIDER_DIALECT.exact(requested),
      coordinates: address && registryCoordinates(address, defaultHost),
    },
  ];
}

export function listUses(files: readonly SourceFile[], config: Config): ModuleUses {
  const defaultHost = config.terraform.registry ?? TERRAFORM_REGISTRY;
  const facts = files.map(extract);
  const { calls, needs } = readFolder(folderOf(files[0]?.path ?? '.'), facts, defaultHost);
  return {
    calls: facts.flatMap(listLocalCalls),
    reads: files.flatMap((file) => listReads(file, parseConfiguration(file))),
    computedCalls: facts.flatMap(({ file, calls: all }) =>
      all.flatMap(({ source }) => (source && source.value.literal() === undefined ? placeAt(file, source.start) : [])),
    ),
    dependencies: [
      ...calls.filter(({ effective }) => effective).flatMap(toModuleDependency),
      ...needs.flatMap((need) => toProviderDependency(need, defaultHost)),
    ],
  };
}

export function moveCalls(file: SourceFile, toSource: (target: string) => string | undefined): string {
  const edits = listLocalCalls(extract(file)).flatMap(({ target, span }) => {
    const source = toSource(target);
    return source === undefined ? [] : [replace(file.path, span, quote(source))];
  });
  return applyEdits(file, edits);
}
