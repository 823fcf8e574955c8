import { once, unique } from '../../util/collections';
import { PinnerError, resolveError } from '../../model/error';
import type { ProviderConstraint } from '../../model/ports/terraform';
import type { Pin, ResolveContext } from '../../model/reference';
import { PROVIDER_DIALECT } from '../../versioning/terraform';
import { parseProviderAddress } from './address';
import type { Folder } from './folder';
import type { Call } from './modules';
import { type NativeLock, qualify } from './native-lock';

/** What the remote modules of one root demand of its providers. A provider's address is `host/namespace/type`. */
export class RemoteDemands {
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

  async on(address: string, context: ResolveContext): Promise<string[]> {
    return this.concerning(address, await (this.all ??= this.read(this.calls(), context)));
  }

  /** Rejects if this run moves a module to a release that shuts out the provider's pin. */
  async review(address: string, { value }: Pin, context: ResolveContext): Promise<void> {
    for (const call of this.calls()) {
      const { reference } = call;
      const next = reference?.state === 'pinnable' ? await context.pinOf(reference) : undefined;
      if (reference?.state !== 'pinnable' || !next || next.value === reference.pin?.value) continue;
      // The provider was settled before, so a module that cannot be read does not hold the update back.
      const constraints = await this.read([call], context).catch((error: unknown) => {
        if (error instanceof PinnerError) return [];
        throw error;
      });
      const unmet = this.concerning(address, constraints).find((each) => !PROVIDER_DIALECT.satisfies(value, each));
      if (unmet === undefined) continue;
      throw resolveError(
        `the module ${reference.name} at ${next.label ?? next.value} needs ${unmet}, so \`init\` would fail`,
        'update both in one run with `pinner pin --update`, or give the provider a range that suits the module first',
      );
    }
  }

  private async read(calls: readonly Call[], context: ResolveContext): Promise<ProviderConstraint[]> {
    return (await import('./remote')).remoteConstraints(calls, this.root.defaultHost, context);
  }

  private concerning(address: string, constraints: readonly ProviderConstraint[]): string[] {
    return constraints.flatMap(({ source, constraint }) => {
      const parsed = parseProviderAddress(source);
      const applies = parsed && qualify(parsed, this.lock, this.root.defaultHost) === address;
      return applies && PROVIDER_DIALECT.isConstraint(constraint) ? [constraint] : [];
    });
  }
}
