// The releases of a helmfile.
import type { SourceFile } from '../../../model/text';
import type { YamlNode } from '../../../syntax/yaml';
import { nameOf } from '../../../util/paths';
import { textAt } from '../chart-version';
import { splitSetKey, toAssignedValues, toUnknownValues, UNKNOWN_VALUE } from '../values/read-only';
import { besideFile, type Declaration, toInlineValues, toSite, type ValuesSource } from './declaration';

export function readHelmfileReleases(file: SourceFile, root: YamlNode): Declaration[] {
  const toSources = (item: YamlNode): ValuesSource[] => {
    const path = item.scalar?.value;
    if (path === undefined) return toInlineValues(file, item);
    return [path.includes('://') ? toUnknownValues(file) : { path: besideFile(file, path) }];
  };
  return (root.get('releases')?.items ?? []).map((release) => {
    const inherited = (release.get('inherit')?.items ?? []).map((each) =>
      root.get('templates', textAt(each, 'template')),
    );
    const owners = [...inherited, release];
    const list = (...keys: string[]): YamlNode[] =>
      keys.flatMap((key) => owners.flatMap((owner) => owner?.get(key)?.items ?? []));
    const chart = owners.map((owner) => textAt(owner, 'chart')).findLast(Boolean) ?? '';
    const parameters = toAssignedValues(
      file,
      list('setTemplate', 'set', 'setString').map((item) => [
        splitSetKey(textAt(item, 'name')),
        item.text('value') ?? UNKNOWN_VALUE,
      ]),
    );
    return {
      site: toSite(file, release.text('name'), release.entries[0]?.key),
      folder: besideFile(file, chart),
      chartName: nameOf(chart),
      sources: [...list('valuesTemplate', 'values', 'secrets').flatMap(toSources), ...parameters],
      variables: [new Map([['Release.Name', textAt(release, 'name')]])],
    };
  });
}
