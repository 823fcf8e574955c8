import type { SourceFile, Span } from '../../model/text';
import { findAttribute, type HclAttribute, type HclExpression } from '../../syntax/hcl/tree';
import { unique } from '../../util/collections';
import { parseProviderAddress, type RegistryAddress } from './address';
import { attributeSpan, type Facts, type Requirement } from './extract';
import { isOverride, tofuTwin } from './files';
import { type Call, callsOf } from './modules';

/** One place where a folder says that it needs a provider. */
export interface ProviderNeed {
  readonly file: SourceFile;
  readonly span: Span;
  readonly localName: string;
  /** Undefined if the source is computed or malformed. */
  readonly address?: RegistryAddress;
  readonly version?: HclExpression;
  /** Undefined for a provider that a resource or a `provider` block implies. */
  readonly requirement?: Requirement;
  /** `overridden`: an override file replaces it. `twin`: it is in a .tf file that OpenTofu passes over for a .tofu one. */
  readonly standing: 'effective' | 'overridden' | 'twin';
}

/** One module: the configuration files of a folder, read together. */
export interface Folder {
  readonly path: string;
  readonly files: readonly Facts[];
  /** The files that OpenTofu reads. */
  readonly live: readonly Facts[];
  readonly defaultHost: string;
  readonly calls: readonly Call[];
  readonly needs: readonly ProviderNeed[];
}

export const constraintOf = ({ version }: ProviderNeed): string => version?.literal() ?? '';

const isBuiltIn = ({ localName, address, requirement }: ProviderNeed): boolean =>
  address?.name === 'builtin/terraform' ||
  (localName === 'terraform' && !findAttribute(requirement?.members, 'source'));

function declared(requirement: Requirement, standing: ProviderNeed['standing']): ProviderNeed {
  const { file, entry, members } = requirement;
  const version: HclAttribute | undefined = members ? findAttribute(members, 'version') : entry;
  const source = findAttribute(members, 'source');
  const text = source ? source.value.literal() : entry.name;
  const address = text === undefined ? undefined : parseProviderAddress(text);
  return {
    file,
    span: attributeSpan(version ?? source ?? entry),
    localName: entry.name,
    address,
    version: version?.value,
    requirement,
    standing,
  };
}

function needsOf(files: readonly Facts[], live: readonly Facts[]): ProviderNeed[] {
  const winners = new Map(live.flatMap((facts) => facts.requirements).map((each) => [each.entry.name, each]));
  const needs = files.flatMap((facts) =>
    facts.requirements.map((each) => {
      const winner = winners.get(each.entry.name);
      const overridden = winner !== each && isOverride(winner?.file.path ?? '');
      return declared(each, !live.includes(facts) ? 'twin' : overridden ? 'overridden' : 'effective');
    }),
  );
  const addresses = new Map([...winners].map(([name, each]) => [name, declared(each, 'effective').address]));
  const uses = live.flatMap((facts) => facts.uses);
  const spoken = new Set([...winners.keys(), ...uses.filter((use) => use.version).map((use) => use.localName)]);
  for (const { file, span, localName, version } of uses) {
    if (!version && spoken.has(localName)) continue;
    spoken.add(localName);
    const address = addresses.has(localName) ? addresses.get(localName) : parseProviderAddress(localName);
    needs.push({
      file,
      span: version ? attributeSpan(version) : span,
      localName,
      address,
      version: version?.value,
      standing: 'effective',
    });
  }
  return needs.filter((need) => !isBuiltIn(need));
}

export function readFolder(path: string, all: readonly Facts[], defaultHost: string): Folder {
  const paths = new Set(all.map(({ file }) => file.path));
  const overrides = all.filter(({ file }) => isOverride(file.path));
  const files = unique([...all.filter((facts) => !overrides.includes(facts)), ...overrides]);
  const live = files.filter(({ file }) => tofuTwin(file.path) === file.path || !paths.has(tofuTwin(file.path)));
  const bases = files.filter((facts) => !overrides.includes(facts)).flatMap((facts) => facts.calls);
  const calls = callsOf(
    bases,
    overrides.flatMap((facts) => facts.calls),
    defaultHost,
  );
  return { path, files, live, defaultHost, calls, needs: needsOf(files, live) };
}
