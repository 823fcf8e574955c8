import { PinnerError, resolveError } from '../../model/error';
import type { ProviderConstraint } from '../../model/ports/terraform';
import type { Pin } from '../../model/reference';
import type { ResolveContext } from '../../model/target';
import { once, unique } from '../../util/collections';
import { PROVIDER_DIALECT } from '../../versioning/terraform';
import { parseProviderAddress } from './address';
import type { Folder } from './folder';
import type { MergedCall } from './modules';
import { type NativeLock, qualifyAddress } from './native-lock';

function ignoreFailure(error: unknown): undefined {
  if (error instanceof PinnerError) return undefined;
  throw error;
}

/** The provider constraints of the remote modules that one root calls. An `address` is `host/namespace/type`. */
export class RemoteConstraints {
  private all?: Promise<ProviderConstraint[]>;
  private readonly calls = once(() =>
    unique([this.root, ...this.called])
      .flatMap((folder) => folder.calls)
      .filter((call) => call.effective && call.reference),
  );

  constructor(
    private readonly root: Folder,
    private readonly called: readonly Folder[],
    private readonly lock: NativeLock,
  ) {}

  async forProvider(address: string, context: ResolveContext): Promise<string[]> {
    return this.select(address, await (this.all ??= this.read(this.calls(), context)));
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
      const constraints = (await this.read([call], context).catch(ignoreFailure)) ?? [];
      const unmet = this.select(address, constraints).find((each) => !PROVIDER_DIALECT.satisfies(value, each));
      if (unmet === undefined) continue;
      throw resolveError(
        `the module ${reference.name} at ${next.label ?? next.value} needs ${unmet}, so \`init\` would fail`,
        'update both in one run with `pinner pin --update`, or give the provider a range that suits the module first',
      );
    }
  }

  private async read(calls: readonly MergedCall[], context: ResolveContext): Promise<ProviderConstraint[]> {
    return (await import('./remote-modules')).readRemoteConstraints(calls, this.root.defaultHost, context);
  }

  private select(address: string, constraints: readonly ProviderConstraint[]): string[] {
    return constraints.flatMap(({ source, constraint }) => {
      const parsed = parseProviderAddress(source);
      const applies = parsed && qualifyAddress(parsed, this.lock, this.root.defaultHost) === address;
      return applies && PROVIDER_DIALECT.isConstraint(constraint) ? [constraint] : [];
    });
  }
}
