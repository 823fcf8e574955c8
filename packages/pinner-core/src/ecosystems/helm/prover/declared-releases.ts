// The values that Argo CD, Flux and other tools install a chart of this repository with, as files that Helm can read.
import { parse, stringify } from 'yaml';
import { helm } from '..';
import { unlessBroken } from '../../../model/error';
import type { Files } from '../../../model/files';
import type { ProofContext } from '../../../model/prover';
import type { YamlNode } from '../../../syntax/yaml';
import { extract, type Facts } from '../extract';
import { FluxObjects } from '../flux-objects';
import { listDeclarations } from '../releases/declarations';
import type { Release } from '../releases/release';
import { resolveDeclaration } from '../releases/resolve';
import type { Values } from '../values/document';
import { readValuesFile } from '../values/files';

interface ReleaseValues {
  /** The file that holds them. */
  readonly path: string;
  /** The file that Helm is given: `path`, or for inline values `path#N`. */
  readonly stagedPath: string;
  /** The text of that file, if the values are inline. */
  readonly inline?: { readonly before: string; readonly after: string };
}

export interface DeclaredRelease {
  readonly chart: string;
  /** Lowest precedence first. */
  readonly values: readonly ReleaseValues[];
}

/** A plain scalar that YAML 1.1, and so Helm, may read as something other than a string. */
const MAY_BE_TYPED = /^([a-z~]{0,5}|[-+]?[\d.]+)$/i;

/** `seen` keeps an alias the same object, so that it is written as an alias again. */
function toData(node: YamlNode, seen = new Map<YamlNode, unknown>()): unknown {
  const { scalar, isMap } = node;
  if (scalar)
    return scalar.style === 'plain' && MAY_BE_TYPED.test(scalar.value)
      ? parse(scalar.value, { version: '1.1' })
      : scalar.value;
  if (seen.has(node)) return seen.get(node);
  const [map, list] = [Object.create(null) as Record<string, unknown>, [] as unknown[]];
  seen.set(node, isMap ? map : list);
  for (const { key, value } of node.entries) map[key.value] = toData(value, seen);
  for (const item of node.items) list.push(toData(item, seen));
  return seen.get(node);
}

const toText = ({ root }: Values): string => stringify(toData(root), { version: '1.1' });

function listReleases(files: Files): Release[] {
  const facts = new Map<string, Facts>();
  for (const path of files.glob(helm.patterns.map((name) => `**/${name}`))) {
    const found = unlessBroken(() => {
      const file = files.read(path);
      return file && helm.mayHaveReferences?.(file, files) ? files.parse(path, extract) : undefined;
    });
    if (found) facts.set(path, found);
  }
  const view = Object.assign(Object.create(files) as Files, { withReferrers: () => facts });
  return listDeclarations(view, new FluxObjects(view))
    .flatMap((declaration) => resolveDeclaration(files, declaration))
    .filter(({ kind, chart }) => kind === 'declared' && chart !== undefined);
}

/** Pins add no release and no source of values, so those of the two trees are paired by their order. */
export function listDeclaredReleases({ oldFiles, files }: ProofContext): DeclaredRelease[] {
  const oldReleases = listReleases(oldFiles);
  const inlineCounts = new Map<string, number>();
  return listReleases(files).map(({ chart = '.', overrides }, index) => ({
    chart,
    values: overrides.flatMap((values, position): ReleaseValues[] => {
      const { file, access } = values;
      const { path } = file;
      if (access === 'unknown') return [];
      if (access !== 'read-only' && readValuesFile(files, path).includes(values)) return [{ path, stagedPath: path }];
      const old = oldReleases[index]?.overrides[position];
      const ordinal = (inlineCounts.get(path) ?? 0) + 1;
      inlineCounts.set(path, ordinal);
      const inline = { before: old ? toText(old) : '', after: toText(values) };
      return [{ path, stagedPath: `${path}#${ordinal}`, inline }];
    }),
  }));
}
