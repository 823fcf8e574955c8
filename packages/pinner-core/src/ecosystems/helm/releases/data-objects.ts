// The ConfigMaps and Secrets that a Flux release can take values from.
import type { SourceFile } from '../../../model/text';
import type { YamlNode } from '../../../syntax/yaml';
import { nameOf } from '../../../util/paths';
import type { Manifest } from '../../shared/manifests';
import { textAt } from '../chart-version';
import type { Values } from '../values/document';
import { readEmbeddedValues } from '../values/embedded';
import { besideFile, listTexts, type ValuesSource } from './declaration';

export interface DataObject {
  readonly kind: string;
  readonly name: string;
  readonly namespace?: string;
  /** The file that defines it. */
  readonly path: string;
  /** The values under one of its keys. Undefined if they cannot be read there. */
  readonly read: (key: string) => readonly ValuesSource[] | undefined;
  /** The values under all its keys, if the file holds them itself. */
  readonly listValues: () => readonly Values[];
}

export function readDataObject(file: SourceFile, { kind, name = '', namespace, node }: Manifest): DataObject {
  // A Secret's `data` is encoded, and a file with a `sops` key is encrypted.
  const data = node.get('sops') ? undefined : node.get(kind === 'Secret' ? 'stringData' : 'data');
  return {
    kind,
    name,
    namespace,
    path: file.path,
    read: (key) => data?.get(key) && readEmbeddedValues(file, data.get(key)?.scalar),
    listValues: () => (data?.entries ?? []).flatMap(({ value }) => readEmbeddedValues(file, value.scalar)),
  };
}

/** The objects that a kustomization generates from files, each given as `path` or as `key=path`. */
export function readGeneratedObjects(file: SourceFile, root: YamlNode): DataObject[] {
  const read = (kind: string, generators: string): DataObject[] =>
    (root.get(generators)?.items ?? []).map((generator) => ({
      kind,
      name: textAt(generator, 'name'),
      path: file.path,
      read(key) {
        const entries = listTexts(generator.get('files')).map((entry) => entry.split('='));
        const path = entries.find(([first = '']) => nameOf(first) === key)?.at(-1);
        return path === undefined ? undefined : [{ path: besideFile(file, path), mayBeElsewhere: true }];
      },
      listValues: () => [],
    }));
  return [...read('ConfigMap', 'configMapGenerator'), ...read('Secret', 'secretGenerator')];
}
