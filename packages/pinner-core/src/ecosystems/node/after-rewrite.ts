// Keeps each native lock valid for the rewritten manifests: by edits where the installed version stays, and by the
// package manager where it moves.
import type { EditContext, PinChange } from '../../model/ecosystem';
import { PinnerError, type Problem, throwIfAny, toProblems } from '../../model/error';
import { placeAt } from '../../syntax/lines';
import { groupBy } from '../../util/collections';
import { folderOf, joinPath } from '../../util/paths';
import { accepts } from '../../versioning/npm';
import { type Dependency, type Holder, staleLock } from './dependency';
import type { Layout } from './layout';
import type { Data } from './link';
import { readLock } from './locks';
import type { NativeLock, Restatement, Surroundings } from './locks/lock';
import { type Override, overridesOf } from './overrides';
import { renewLock } from './renew';
import { parseSpecifier, pinnedSpec } from './specifier';

/** A dependency, the version or commit that it goes to, and its specifier for that. */
export interface Change {
  readonly dependency: Dependency;
  readonly value: string;
  readonly to: string;
}

function toChange({ reference: { data }, pin: { value } }: PinChange<Data>): Change {
  return { dependency: data.dependency, value, to: pinnedSpec(data.specifier, value) };
}

function about({ dependency: { manifest, declaration } }: Change): Partial<Problem> {
  return { name: declaration.name, requested: declaration.spec, ...placeAt(manifest.file, declaration.span.start) };
}

/** npm refuses to install unless an override of one of the root's dependencies repeats its specifier. */
function mirrorsOf(layout: Layout, { dependency }: Change): Override[] {
  const { folder, root, declaration } = dependency;
  if (folder !== root || declaration.inCatalog) return [];
  return overridesOf(layout.settings(root), 'npm').filter(
    ({ name, parent, spec }) => name === declaration.name && parent === undefined && spec === declaration.spec,
  );
}

/** The overrides whose value is this dependency's specifier: `$name`, and pnpm's `catalog:`. */
function followersOf(overrides: readonly Override[], { dependency }: Change): Override[] {
  const { name, section, inCatalog } = dependency.declaration;
  if (dependency.folder !== dependency.root) return [];
  return overrides.filter((override) => {
    if (!inCatalog) return override.spec === `$${name}`;
    const specifier = parseSpecifier(name, override.spec);
    return override.name === name && specifier.kind === 'catalog' && specifier.catalog === section;
  });
}

/** A pin that narrows an override, or wakes one, must not move what other packages have installed. */
function refuseSideEffects(lock: NativeLock, change: Change, narrowed: readonly Override[]): void {
  const { dependency, value, to } = change;
  const refuse = (message: string, hint: string): never => {
    throw new PinnerError({ code: 'lock', message, hint, ...about(change) });
  };
  const woken = dependency.requestIn(lock, to).override;
  if (woken?.selector !== undefined) {
    refuse(
      `${woken.path} overrides ${woken.name}@${woken.selector}`,
      `pin it by hand, and run \`${lock.manager} install\``,
    );
  }
  const { specifier } = dependency;
  if (specifier.kind !== 'registry') return;
  for (const { name, path } of narrowed) {
    const other = lock.versionsOf?.(name).find((version) => version !== value && accepts(specifier.request, version));
    if (other === undefined) continue;
    const message = `an override in ${path} follows this specifier, and would move ${name} from ${other} to ${value}`;
    refuse(message, `run \`${lock.manager} dedupe\` first, or pin it by hand`);
  }
}

/** The dependencies that yarn's `packageExtensions` add. Its lock has entries for them, and does not show who asks. */
async function addedDependencies({ after }: EditContext, lock: NativeLock): Promise<Surroundings['added']> {
  const file = lock.manager === 'yarn' ? after.read(joinPath(folderOf(lock.path), '.yarnrc.yml')) : undefined;
  if (!file?.text.includes('packageExtensions')) return [];
  const [root] = (await import('../../syntax/yaml')).parseYaml(file);
  return (root?.get('packageExtensions')?.entries ?? [])
    .flatMap(({ value }) => value.get('dependencies')?.entries ?? [])
    .map(({ key, value }) => [key.value, value.text() ?? '']);
}

async function keepValid(
  context: EditContext,
  layout: Layout,
  holder: Holder,
  changes: readonly Change[],
): Promise<void> {
  const lock = readLock(context.before, holder);
  if (!lock) {
    const refusal = (change: Change): Problem[] =>
      toProblems(staleLock(holder, change.dependency.declaration), about(change));
    throw new PinnerError(changes.flatMap(refusal));
  }
  const root = folderOf(lock.path);
  const overrides = overridesOf(layout.settings(root), lock.manager);
  const [restated, moved]: [Restatement[], Change[]] = [[], []];
  for (const change of changes) {
    const { dependency, value, to } = change;
    const request = dependency.requestIn(lock);
    const installed = dependency.valueIn(lock);
    const isLinked = dependency.holders().some(({ path, optional }) => optional && path === lock.path);
    if (installed !== value && !(installed === undefined && (isLinked || lock.omits?.(request)))) {
      moved.push(change);
      continue;
    }
    const followers = followersOf(overrides, change);
    const mirrors = lock.manager === 'npm' && request.override?.spec === request.spec && request.importer === '.';
    refuseSideEffects(lock, change, mirrors && request.override ? [...followers, request.override] : followers);
    restated.push({ ...request, to, followers });
  }
  const packages: Surroundings['packages'] = () => [...layout.settings(root), ...layout.members(root)];
  if (restated.length > 0) {
    context.write(
      lock.path,
      lock.restate(restated, { overrides, packages, added: await addedDependencies(context, lock) }),
    );
  }
  if (moved.length > 0) await renewLock(context, layout, holder, moved);
}

/** `layout` sees the planned tree. */
export async function afterRewrite(context: EditContext<Data>, layout: Layout): Promise<void> {
  const changes = context.changes.map(toChange);
  context.edit(changes.flatMap((change) => mirrorsOf(layout, change).map((mirror) => mirror.write(change.to))));
  const held = changes.flatMap((change) => change.dependency.holders().map((holder) => ({ holder, change })));
  const problems: Problem[] = [];
  for (const group of groupBy(held, ({ holder }) => holder.path).values()) {
    const [first] = group;
    if (!first) continue;
    await keepValid(
      context,
      layout,
      first.holder,
      group.map(({ change }) => change),
    ).catch((error: unknown) => {
      problems.push(...toProblems(error, about(first.change)));
    });
  }
  throwIfAny(problems);
}
