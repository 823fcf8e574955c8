// uv's index settings. They have the same form in a user's uv.toml, a project's uv.toml and `[tool.uv]`.
import type { IndexChoice, PackageIndex } from '../model/ports/pypi';
import { asArray, asString, dig } from '../util/collections';

export type Indexes = Pick<IndexChoice, 'main' | 'extra'>;

/** `named` also includes the `explicit` indexes, which serve only the packages that name them. */
export function readUvIndexes(settings: unknown): Indexes & { readonly named: readonly PackageIndex[] } {
  const urls = (key: string): PackageIndex[] =>
    [dig(settings, key) ?? dig(settings, 'pip', key)]
      .flat()
      .flatMap((url) => (typeof url === 'string' ? [{ url }] : []));
  const tables = (wanted: (table: unknown) => unknown): PackageIndex[] =>
    asArray(dig(settings, 'index'))
      .filter(wanted)
      .map((table) => {
        const codes = dig(table, 'ignore-error-codes');
        const ignoredStatuses = codes === undefined ? undefined : asArray(codes);
        return { name: asString(dig(table, 'name')), url: asString(dig(table, 'url')) ?? '', ignoredStatuses };
      });
  return {
    main: [...tables((table) => dig(table, 'default')), ...urls('index-url')][0],
    extra: [...tables((table) => !dig(table, 'default') && !dig(table, 'explicit')), ...urls('extra-index-url')],
    named: tables(() => true),
  };
}
