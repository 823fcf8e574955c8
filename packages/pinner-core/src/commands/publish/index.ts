// `publish`. A release exists once the ledger records it, and no signature or version leaves this process before that.
// So a run that stops early has published nothing, and the next run finishes the deliveries of one that stops late.
import pLimit from 'p-limit';
import { showRelease, toReleaseTag } from '../../attestation/ledger';
import { Http } from '../../host/http';
import { ignoreFailure, PinnerError, type Problem, throwIfAny, toProblems } from '../../model/error';
import type { PublishOptions } from '../../model/options';
import type { PublishReport } from '../../model/report';
import { OciPusher } from '../../registries/oci/push';
import { attest } from './attest';
import { openContext, type PublishContext } from './context';
import type { Destination } from './destination';
import { ociRegistry } from './oci-registry';
import { type Bundles, Origin } from './origin';
import { type ModulePlan, planModule } from './plan';
import { reportRun } from './report';
import { staticRegistry } from './static-registry';
import { listSteps, restoreOtherModules, type RunSteps, toDelivery } from './steps';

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
  async plan(origin: Origin): Promise<RunSteps> {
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
    const modules = results.flatMap((result) => (Array.isArray(result) ? [] : result));
    return { modules, others: await restoreOtherModules(context, origin, destinations) };
  }

  /** Signs the releases and records them. Only a module's last release can be unfinished, since that is done first. */
  async record(origin: Origin, { modules, others }: RunSteps): Promise<SignedPlan[]> {
    const { context, destinations } = this;
    const signed: SignedPlan[] = [];
    for (const { plan } of modules.filter((each) => each.plan.action !== 'none')) {
      const bundles = context.signing && (await attest(context, context.signing, plan.release, plan.content));
      signed.push({ ...plan, bundles: bundles ?? new Map() });
    }
    for (const plan of signed) for (const each of destinations) await each.prepare(toDelivery(plan, plan.bundles));
    for (const { destination, delivery } of [...modules, others].flatMap(({ unfinished }) => unfinished))
      await destination.deliver(delivery);
    const tags = modules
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
}

async function publishTo(
  context: PublishContext,
  destinations: readonly Destination[],
  dryRun: boolean,
): Promise<PublishReport> {
  const [run, { repository }] = [new PublishRun(context, destinations), context];
  let origin = await Origin.read(repository);
  for (let attempt = 1; ; attempt++) {
    let steps: RunSteps;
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
    return reportRun(context, destinations, steps);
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
    return await publishTo(context, destinations, options.dryRun ?? false);
  } finally {
    await http.close();
  }
}
