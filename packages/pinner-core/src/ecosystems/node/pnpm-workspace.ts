import type { SourceFile } from '../../model/text';
import { parseError } from '../../syntax/lines';
import { MemberGlobs } from '../../syntax/member-globs';
import { parseYaml, type YamlNode } from '../../syntax/yaml';
import { setScalar } from '../../syntax/yaml/edit';
import { entrySpan } from '../../syntax/yaml/node';
import type { Declaration, Manifest, OverrideEntry, WrittenSpec } from './manifest';

function readSpecifiers(file: SourceFile, map: YamlNode | undefined): (WrittenSpec & { name: string })[] {
  if (map?.scalar?.value) throw parseError(file, map.scalar.start, 'this is not a map of packages to versions');
  return (map?.entries ?? []).flatMap((entry) => {
    const [{ key }, { scalar }] = [entry, entry.value];
    if (!scalar) throw parseError(file, key.start, `the version of ${key.value} is not a string`);
    const write: WrittenSpec['write'] = (spec) => setScalar(file, scalar, spec);
    return {
      name: key.value,
      spec: scalar.value,
      path: file.path,
      span: { ...entrySpan(entry), start: key.outer.start },
      write,
    };
  });
}

export function parsePnpmWorkspace(file: SourceFile): Manifest {
  const [root] = parseYaml(file);
  const catalog = (section: string, map: YamlNode | undefined): Declaration[] =>
    readSpecifiers(file, map).map((entry) => ({ ...entry, section, inCatalog: true }));
  const declarations = [
    ...catalog('default', root?.get('catalog')),
    ...(root?.get('catalogs')?.entries ?? []).flatMap(({ key, value }) => catalog(key.value, value)),
  ];
  const overrides = readSpecifiers(file, root?.get('overrides')).map(({ name, ...entry }): OverrideEntry => ({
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
