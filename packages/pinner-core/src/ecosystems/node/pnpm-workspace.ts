import type { SourceFile } from '../../model/text';
import { MemberGlobs } from '../../syntax/member-globs';
import { parseYaml, type YamlNode } from '../../syntax/yaml';
import { setScalar } from '../../syntax/yaml-edit';
import type { Declaration, Manifest, OverrideEntry, Written } from './manifest';

function specifiersOf(file: SourceFile, map: YamlNode | undefined): (Written & { name: string })[] {
  return (map?.entries ?? []).flatMap(({ key, value: { scalar } }) => {
    if (!scalar) return [];
    const write: Written['write'] = (spec) => setScalar(file, scalar, spec);
    return { name: key.value, spec: scalar.value, path: file.path, offset: key.outer.start, write };
  });
}

export function parsePnpmWorkspace(file: SourceFile): Manifest {
  const [root] = parseYaml(file);
  const catalog = (section: string, map: YamlNode | undefined): Declaration[] =>
    specifiersOf(file, map).map((entry) => ({ ...entry, section, inCatalog: true }));
  const declarations = [
    ...catalog('default', root?.get('catalog')),
    ...(root?.get('catalogs')?.entries ?? []).flatMap(({ key, value }) => catalog(key.value, value)),
  ];
  const overrides = specifiersOf(file, root?.get('overrides')).map(({ name, ...entry }): OverrideEntry => ({
    ...entry,
    field: 'pnpm',
    keys: [name],
  }));
  return {
    file,
    manager: 'pnpm',
    members: new MemberGlobs(root?.get('packages')?.items.map((item) => item.text()) ?? []),
    declarations: () => declarations,
    overrides: () => overrides,
  };
}
