// Finds a kustomize replacement or `op: test` that uses an image in the values of a Flux or Argo CD release.
import { unlessBroken } from '../../../model/error';
import { parseYaml } from '../../../syntax/yaml';
import { matchesPattern } from '../../shared/kustomize-pattern';
import type { Build, FieldUse } from '../flux-builds';
import type { FluxObjects } from '../flux-objects';
import type { Use } from '../releases/release';
import type { ValuesImage } from './image';
import { listKeys } from './layout';

/** What stands before the values in a release's field path. */
const VALUES_PREFIX = /^spec\.(?:values|.*\.helm\.valuesObject)\./;

const listTestedFields = ({ patches }: Build): FieldUse[] =>
  patches
    .filter(({ text }) => text.includes('test'))
    .flatMap((patch) =>
      (unlessBroken(() => parseYaml(patch)[0]?.items) ?? [])
        .filter((operation) => operation.text('op') === 'test')
        .map((operation) => ({ ...patch, field: (operation.text('path') ?? '').slice(1).replaceAll('/', '.') })),
    );

/** Why a digest must not be added to the image; undefined if no such step uses it. */
export function findKustomizeConflict(
  { mapContext, layout }: ValuesImage,
  uses: readonly Use[],
  objects: FluxObjects,
): string | undefined {
  for (const { release, above } of uses) {
    if (!release.site) continue;
    const { name, path } = release.site;
    const map = [...(above.at(-1)?.prefix ?? []), ...mapContext.path];
    const fields = listKeys(layout).map((key) => `${[...map, key].join('.')}.`);
    const usesImage = (use: FieldUse): boolean =>
      VALUES_PREFIX.test(use.field) &&
      fields.some((field) => field.startsWith(`${use.field.replace(VALUES_PREFIX, '')}.`)) &&
      matchesPattern(`^(?:${use.name ?? '.*'})$`, name) !== false;
    const builds = objects.builds().list(path);
    const found = builds.flatMap((build) => [...build.replacedFields, ...listTestedFields(build)]).find(usesImage);
    if (found) return `a replacement or an \`op: test\` of ${found.path} uses ${found.field}; write that value out`;
  }
  return undefined;
}
