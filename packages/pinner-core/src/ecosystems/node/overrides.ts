// `overrides` and `resolutions` replace a dependency's own specifier.
import { remember } from '../../util/collections';
import { rangesIntersect } from '../../versioning/npm';
import type { Manager, Manifest, OverrideEntry } from './manifest';
import { splitDescriptor } from './specifier';

export interface Override extends OverrideEntry {
  /** The package whose specifier is replaced. */
  readonly name: string;
  /** Set if it applies only where this range is asked for. */
  readonly selector?: string;
  /** Set if it applies only to the dependencies of this package. */
  readonly parent?: string;
}

const FIELDS: Readonly<Record<Manager, readonly OverrideEntry['field'][]>> = {
  npm: ['overrides'],
  pnpm: ['pnpm', 'resolutions'],
  yarn: ['resolutions'],
  bun: ['overrides', 'resolutions'],
};

/** The packages that an entry names, from the outermost parent to the one that is overridden. */
function parsePackageChain({ field, keys }: OverrideEntry): string[] {
  if (field === 'overrides') return keys.filter((key) => key !== '.');
  const [key = ''] = keys;
  // pnpm writes `parent>name`, where `>` may also start a range. Yarn writes `parent/name` and `**/name`.
  if (/[^ |@]>/.test(key)) return key.split(/(?<=[^ |@])>/);
  return (key.match(/(?:@[^/]*\/)?[^/]+/g) ?? []).filter((part) => part !== '**');
}

function toOverride(entry: OverrideEntry): Override {
  const chain = parsePackageChain(entry).map(splitDescriptor);
  const [name = '', selector] = chain.at(-1) ?? [];
  return { ...entry, name, selector, parent: chain.at(-2)?.[0] };
}

const parsed = new WeakMap<Manifest, Override[]>();

/** The overrides in `settings` that `manager` reads, or all of them if the manager is not known. */
export function listOverrides(settings: readonly Manifest[], manager?: Manager): Override[] {
  return settings
    .flatMap((manifest) => remember(parsed, manifest, () => manifest.overrides().map(toOverride)))
    .filter(({ field }) => manager === undefined || FIELDS[manager].includes(field));
}

/** The override that applies to a dependency of the package `owner`. */
export function selectOverride(
  overrides: readonly Override[],
  manager: Manager | undefined,
  { owner, name, spec }: { readonly owner?: string; readonly name: string; readonly spec: string },
): Override | undefined {
  const withoutProtocol = (range: string): string => range.replace(/^npm:/, '');
  const selects = (selector: string): boolean =>
    withoutProtocol(selector) === withoutProtocol(spec) || (manager !== 'yarn' && rangesIntersect(selector, spec));
  const applicable = overrides.filter(
    (each) =>
      each.name === name &&
      (each.parent === undefined || each.parent === owner) &&
      (each.selector === undefined || selects(each.selector)),
  );
  // Yarn takes the first override that matches. The other managers prefer one that names a parent.
  return (manager === 'yarn' ? undefined : applicable.find(({ parent }) => parent !== undefined)) ?? applicable[0];
}
