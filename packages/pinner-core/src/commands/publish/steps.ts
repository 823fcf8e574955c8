// Works out what a module's plan takes at origin and at each destination. It only reads.
import { type ModuleRelease, showRelease, toReleaseTag } from '../../attestation/ledger';
import { PinnerError, type Problem } from '../../model/error';
import type { Warning } from '../../model/report';
import { once } from '../../util/collections';
import { listOutsideUses } from './archive';
import { isAttested } from './attest';
import type { PublishContext } from './context';
import { type Delivery, type Destination, versionTakenError } from './destination';
import type { Bundles, Origin } from './origin';
import { type ModulePlan, rebuild } from './plan';

export interface Restoration {
  /** The recorded releases that a destination lacks, as after a run that was killed. */
  readonly unfinished: readonly { readonly destination: Destination; readonly delivery: Delivery }[];
  readonly warnings: readonly Warning[];
}

export interface ModuleSteps extends Restoration {
  readonly plan: ModulePlan;
  /** The tags to push, with the object that each points at. */
  readonly tags: readonly { readonly release: ModuleRelease; readonly object: string }[];
}

export interface RunSteps {
  readonly modules: readonly ModuleSteps[];
  readonly others: Restoration;
}

const warnOfChange = (place: string, release: ModuleRelease): Warning => ({
  message: `${place} is not what the ledger records as ${showRelease(release)}; find out who changed it`,
});

/** A release that was made while only `git_tags` was set may need files that its archive lacks. */
const warnOfOutsideUse = ({ path, line, message }: Omit<Problem, 'code'>, release: ModuleRelease): Warning => ({
  message: `${showRelease(release)} is left out of the registry: ${path}:${line}: ${message}`,
});

/** Throws for a release that anyone with access to the ledger could have written, so that no registry is given it. */
async function assertOwnRelease(context: PublishContext, origin: Origin, release: ModuleRelease): Promise<void> {
  const { signing, repository, commit } = context;
  if (!signing || (await repository.isAncestor(release.commit, commit))) return;
  if (isAttested(context, signing, release, await origin.readBundles(release))) return;
  throw new PinnerError({
    code: 'parse',
    message: `the ledger has ${showRelease(release)}, which is neither signed by ${signing.signer.name} nor from this history`,
    hint: `find out who recorded it; revert that commit, or merge ${release.commit.slice(0, 12)}`,
  });
}

/** `nx release` tags the commit first. Its tag object is pushed, so that a later `git push --tags` has no conflict. */
async function findTagObject({ repository }: PublishContext, release: ModuleRelease): Promise<string> {
  const ref = `refs/tags/${toReleaseTag(release)}`;
  if (!(await repository.tryRun(['check-ref-format', ref])).ok) {
    const message = `git cannot name a tag ${toReleaseTag(release)}`;
    throw new PinnerError({ code: 'usage', path: release.module, message, hint: 'rename the folder' });
  }
  const isTagged = (await repository.resolve(`${ref}^{commit}`)) === release.commit;
  return (isTagged && (await repository.resolve(ref))) || release.commit;
}

async function listTagSteps(
  context: PublishContext,
  origin: Origin,
  plan: ModulePlan,
): Promise<Pick<ModuleSteps, 'tags' | 'warnings'>> {
  const [tags, warnings]: [ModuleSteps['tags'][number][], Warning[]] = [[], []];
  if (!context.settings.git_tags) return { tags, warnings };
  const added = plan.action === 'release' ? [plan.release] : [];
  for (const release of [...plan.recorded, ...added]) {
    const [tag, isNew] = [toReleaseTag(release), added.includes(release)];
    const commit = origin.tags.get(tag);
    if (commit === release.commit) continue;
    if (commit !== undefined && isNew) throw versionTakenError(release, `the tag ${tag}`);
    if (commit !== undefined) warnings.push(warnOfChange(`the tag ${tag}`, release));
    else if (release === plan.release) {
      if (!isNew) await Promise.all([assertOwnRelease(context, origin, release), rebuild(context, release)]);
      tags.push({ release, object: await findTagObject(context, release) });
    }
  }
  return { tags, warnings };
}

async function findUnfinished(
  context: PublishContext,
  origin: Origin,
  destinations: readonly Destination[],
  recorded: readonly ModuleRelease[],
): Promise<Restoration> {
  const [unfinished, warnings]: [Restoration['unfinished'][number][], Warning[]] = [[], []];
  const deliveries = recorded.map((release) => {
    const built = once(() => rebuild(context, release));
    return {
      release,
      built,
      archive: async () => (await built()).archive,
      bundles: once(() => origin.readBundles(release)),
    };
  });
  for (const destination of destinations) {
    for (const delivery of destination.restoresOlderReleases ? deliveries : deliveries.slice(-1)) {
      const state = await destination.inspect(delivery);
      if (state === 'missing') {
        await assertOwnRelease(context, origin, delivery.release);
        const [outside] = listOutsideUses((await delivery.built()).content);
        if (outside) warnings.push(warnOfOutsideUse(outside, delivery.release));
        else unfinished.push({ destination, delivery });
      }
      if (state === 'taken') warnings.push(warnOfChange(destination.locate(delivery.release), delivery.release));
    }
  }
  return { unfinished, warnings };
}

/** A module that has moved keeps its name in a registry, where the releases of its old folder stay. */
const findNamesake = ({ releases }: Origin, { module, name, version }: ModuleRelease): ModuleRelease | undefined =>
  releases.find((other) => other.module !== module && other.name === name && other.version === version);

async function assertVersionIsFree(origin: Origin, destination: Destination, plan: ModulePlan): Promise<void> {
  const { release, action } = plan;
  const namesake = action === 'release' && findNamesake(origin, release);
  if (namesake)
    throw new PinnerError({
      code: 'write',
      message: `${showRelease(release)} would replace ${showRelease(namesake)} in a registry, where both are ${release.name}`,
      hint: `choose a later version with \`pinner publish ${release.module} --to VERSION\``,
    });
  if ((await destination.inspect(toDelivery(plan, new Map()))) === 'taken')
    throw versionTakenError(release, destination.locate(release));
}

export async function listSteps(
  context: PublishContext,
  origin: Origin,
  destinations: readonly Destination[],
  plan: ModulePlan,
): Promise<ModuleSteps> {
  const { tags, warnings: tagWarnings } = await listTagSteps(context, origin, plan);
  const { unfinished, warnings } = await findUnfinished(context, origin, destinations, plan.recorded);
  if (plan.action !== 'none') for (const each of destinations) await assertVersionIsFree(origin, each, plan);
  return { plan, unfinished, tags, warnings: [...plan.warnings, ...tagWarnings, ...warnings] };
}

/** A job may deploy a static registry that began empty, so it also needs the modules that this run does not release. */
export function restoreOtherModules(
  context: PublishContext,
  origin: Origin,
  destinations: readonly Destination[],
): Promise<Restoration> {
  const covered = new Set(context.modules.map(({ module }) => module));
  // Before a registry was set, two folders of one name could release the same version. A registry has room for one.
  const others = origin.releases.filter(
    (release) => !covered.has(release.module) && context.isPublished(release.module) && !findNamesake(origin, release),
  );
  const whole = destinations.filter(({ restoresOlderReleases }) => restoresOlderReleases);
  return findUnfinished(context, origin, whole, others);
}

export const toDelivery = ({ release, archive }: ModulePlan, bundles: Bundles): Delivery => ({
  release,
  archive: () => Promise.resolve(archive),
  bundles: () => Promise.resolve(bundles),
});
