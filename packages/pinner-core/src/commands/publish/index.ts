// `publish`. A release exists once the ledger records it, and no signature or version leaves this process before that.
// So a run that stops early has published nothing, and the next run finishes the deliveries of one that stops late.
import pLimit from 'p-limit';
import { showRelease, toReleaseTag } from '../../attestation/ledger';
import { Http } from '../../host/http';
import { ignoreFailure, PinnerError, type Problem, throwIfAny, toProblems } from '../../model/error';
import type { PublishOptions } from '../../model/options';
import type { PublishedRelease, PublishReport } from '../../model/report';
import { OciPusher } from '../../registries/oci/push';
import { groupBy } from '../../util/collections';
import { attest } from './attest';
import { openContext, type PublishContext } from './context';
import type { Destination } from './destination';
import { ociRegistry } from './oci-registry';
import { type Bundles, Origin } from './origin';
import { type ModulePlan, planModule } from './plan';
import { REQUIRED_HEADER, staticRegistry } from './static-registry';
import { listSteps, type ModuleSteps, toDelivery } from './steps';

const MODULES_AT_ONCE = 4;
/** Each race has a winner, so this many publishers can start together. */
const ATTEMPTS = 10;

type SignedPlan = ModulePlan & { readonly bundles: Bundles };

class PublishRun {
  constructor(
    private readonly context: PublishContext,
    private readonly destinations: readonly Destination[],
  ) {}

  /** Rejects with the problems of every module. */
  async plan(origin: Origin): Promise<ModuleSteps[]> {
    const { context, destinations } = this;
    const limit = pLimit(MODULES_AT_ONCE);
    const results = await Promise.all(
      context.modules.map((module) =>
        limit(async () => listSteps(context, origin, destinations, await planModule(context, origin, module))).catch(
          (error: unknown): Problem[] => toProblems(error),
        ),
      ),
    );
    throwIfAny(results.flatMap((result) => (Array.isArray(result) ? result : [])));
    return results.flatMap((result) => (Array.isArray(result) ? [] : result));
  }

  /** Signs the releases and records them. Only a module's last release can be unfinished, since that is done first. */
  async record(origin: Origin, steps: readonly ModuleSteps[]): Promise<SignedPlan[]> {
    const { context, destinations } = this;
    const signed: SignedPlan[] = [];
    for (const { plan } of steps.filter((each) => each.plan.action !== 'none')) {
      const bundles = context.signing && (await attest(context, context.signing, plan.release, plan.content));
      signed.push({ ...plan, bundles: bundles ?? new Map() });
    }
    for (const plan of signed) for (const each of destinations) await each.prepare(toDelivery(plan, plan.bundles));
    for (const { destination, delivery } of steps.flatMap(({ unfinished }) => unfinished))
      await destination.deliver(delivery);
    const tags = steps
      .flatMap((each) => each.tags)
      .map(({ release, object }) => [toReleaseTag(release), object] as const);
    await origin.record(signed, new Map(tags));
    return signed;
  }

  async deliver(plans: readonly SignedPlan[]): Promise<void> {
    try {
      for (const plan of plans)
        for (const each of this.destinations) await each.deliver(toDelivery(plan, plan.bundles));
    } catch (error) {
      const releases = plans.map(({ release }) => showRelease(release)).join(', ');
      const message = `the ledger records ${releases}, and not every registry has it yet`;
      throw new PinnerError([...toProblems(error), { code: 'write', message, hint: 'run `pinner publish` again' }]);
    }
  }

  report(steps: readonly ModuleSteps[]): PublishReport {
    const { registry } = this.context.settings;
    return {
      references: [],
      findings: [],
      warnings: steps.flatMap(({ warnings }) => warnings),
      releases: steps.flatMap((each) => this.reportModule(each)),
      ...(registry && { registry: { folder: registry.folder, header: REQUIRED_HEADER } }),
    };
  }

  private reportModule({ plan, unfinished, tags }: ModuleSteps): PublishedRelease[] {
    const { release, action, bump, reasons, recorded } = plan;
    const places = [
      ...tags.map((tag) => ({ release: tag.release, place: toReleaseTag(tag.release) })),
      ...unfinished.map(({ destination, delivery }) => ({ ...delivery, place: destination.locate(delivery.release) })),
    ].filter((each) => action === 'none' || each.release !== release);
    const completed = [...groupBy(places, (each) => each.release)].map(([each, group]): PublishedRelease => ({
      ...each,
      status: 'completed',
      locations: group.map(({ place }) => place),
    }));
    if (action === 'none')
      return completed.length > 0 ? completed : [{ ...release, status: 'unchanged', locations: [] }];
    const locations = [
      ...(this.context.settings.git_tags ? [toReleaseTag(release)] : []),
      ...this.destinations.map((destination) => destination.locate(release)),
    ];
    const signedBy = this.context.signing?.signer.name;
    if (action === 'sign') return [...completed, { ...release, status: 'signed', locations, signedBy }];
    const previous = recorded.at(-1)?.version;
    return [...completed, { ...release, status: 'published', previous, bump, reasons, locations, signedBy }];
  }
}

async function publishTo(run: PublishRun, { repository }: PublishContext, dryRun: boolean): Promise<PublishReport> {
  let origin = await Origin.read(repository);
  for (let attempt = 1; ; attempt++) {
    let steps: ModuleSteps[];
    let recorded: SignedPlan[];
    try {
      steps = await run.plan(origin);
      recorded = dryRun ? [] : await run.record(origin, steps);
    } catch (error) {
      // If another publisher has moved the ledger, that explains a refused push or a version that is taken.
      const now = error instanceof PinnerError ? await Origin.read(repository).catch(ignoreFailure) : undefined;
      if (!now || now.head === origin.head || attempt === ATTEMPTS) throw error;
      origin = now;
      continue;
    }
    await run.deliver(recorded);
    return run.report(steps);
  }
}

/** Releases each module whose committed content differs from its last release, and finishes what an earlier run began. */
export async function publish(options: PublishOptions = {}): Promise<PublishReport> {
  const context = await openContext(options);
  const { settings, env, root } = context;
  const http = new Http(env);
  const destinations = [
    ...(settings.oci === undefined ? [] : [ociRegistry(settings.oci, () => new OciPusher(http, env))]),
    ...(settings.registry ? [staticRegistry(root, settings.registry)] : []),
  ];
  try {
    return await publishTo(new PublishRun(context, destinations), context, options.dryRun ?? false);
  } finally {
    await http.close();
  }
}
