import { ignoreFailure, resolveError } from '../../model/error';
import type { Pin, Reference } from '../../model/reference';
import type { ResolveContext } from '../../model/target';
import { once, unique } from '../../util/collections';
import { PROVIDER_DIALECT } from '../../versioning/terraform';
import { parseProviderAddress } from './address';
import { INIT_HINT } from './constraint';
import type { Folder } from './folder';
import type { MergedCall } from './modules';
import { type NativeLock, qualifyAmong } from './native-lock';
import type { RemoteConstraint, RemoteNeeds } from './remote-modules';

/** The provider constraints of the remote modules that one root calls. An `address` is `host/namespace/type`. */
export class RemoteConstraints {
  private all?: Promise<RemoteNeeds>;
  private warnings: readonly string[] = [];
  private readonly calls = once(() =>
    unique([this.root, ...this.called])
      .flatMap((folder) => folder.calls)
      .filter((call) => call.effective && call.reference),
  );

  constructor(
    readonly root: Folder,
    private readonly called: readonly Folder[],
    private readonly lock: NativeLock,
  ) {}

  listModules(): Reference[] {
    return this.calls().flatMap(({ reference }) => reference ?? []);
  }

  async forProvider(address: string, context: ResolveContext): Promise<string[]> {
    this.all ??= this.read(this.calls(), context).then((needs) => {
      this.warnings = needs.warnings;
      return needs;
    });
    return this.selectCertain(address, await this.all);
  }

  /** Rejects if `version` breaks a constraint of a submodule that may or may not be called. */
  async assertNoDoubt(address: string, version: string): Promise<void> {
    const unmet = this.select(address, await this.all).find(
      ({ constraint }) => !PROVIDER_DIALECT.satisfies(version, constraint),
    );
    if (unmet?.doubt === undefined) return;
    throw resolveError(`${version} does not satisfy ${unmet.constraint}, which may apply: ${unmet.doubt}`, INIT_HINT);
  }

  /** Names the modules whose constraints came from a version list. Each is named once for the root. */
  takeWarning(): string | undefined {
    const { warnings } = this;
    this.warnings = [];
    return warnings.join('; ') || undefined;
  }

  /** Rejects if this run updates a module to a release that does not accept the provider's pin. */
  async assertCompatible(address: string, { value }: Pin, context: ResolveContext): Promise<void> {
    for (const call of this.calls()) {
      const { reference } = call;
      if (reference?.state !== 'pinnable') continue;
      // If the module fails to resolve, its own reference reports the error.
      const next = await context.resolution(reference).pin().catch(ignoreFailure);
      if (!next || next.value === reference.pin?.value) continue;
      // The provider is already pinned, so a module that cannot be read does not block the update.
      const needs = await this.read([call], context).catch(ignoreFailure);
      const unmet = this.selectCertain(address, needs).find((each) => !PROVIDER_DIALECT.satisfies(value, each));
      if (unmet === undefined) continue;
      throw resolveError(
        `the module ${reference.name} at ${next.label ?? next.value} needs ${unmet}, so \`init\` would fail`,
        'update both in one run with `pinner pin --update`, or give the provider a range that suits the module first',
      );
    }
  }

  private async read(calls: readonly MergedCall[], context: ResolveContext): Promise<RemoteNeeds> {
    return (await import('./remote-modules')).readRemoteConstraints(calls, this.root.defaultHost, context);
  }

  private selectCertain(address: string, needs: RemoteNeeds | undefined): string[] {
    return this.select(address, needs).flatMap(({ constraint, doubt }) => (doubt === undefined ? [constraint] : []));
  }

  private select(address: string, needs: RemoteNeeds | undefined): RemoteConstraint[] {
    const { root, called, lock } = this;
    const sources = [root, ...called].flatMap((folder) => folder.needs.map((need) => need.address));
    return (needs?.constraints ?? []).filter(({ source, constraint }) => {
      const parsed = parseProviderAddress(source);
      const applies = parsed && qualifyAmong(parsed, sources, lock, root.defaultHost) === address;
      return applies && PROVIDER_DIALECT.isConstraint(constraint);
    });
  }
}
