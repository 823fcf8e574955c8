import type { NetworkOptions } from '../../model/options';
import type { Lookups } from '../../model/ports';
import type { Source } from '../../model/reference';
import type { ResolveContext } from '../../model/target';
import { checkAllowList } from '../../policy/sources';
import { once } from '../../util/collections';
import { listAllRules, readBaseRef, type Session } from '../scan/session';

/** Gives a run the registry clients, and reports its progress. No client is loaded until the first lookup. */
export class Network {
  private opened = false;
  private progress = { done: 0, total: 0 };
  private readonly registries = once(async () => {
    this.opened = true;
    const { openRegistries } = await import('../../registries');
    const { env, workspace, options } = this.session;
    return openRegistries(env, workspace.location.root, readBaseRef(options));
  });

  private constructor(
    private readonly session: Session,
    private readonly options: NetworkOptions,
  ) {}

  /** Closes every connection once `action` ends. */
  static async use<T>(session: Session, options: NetworkOptions, action: (network: Network) => Promise<T>): Promise<T> {
    const network = new Network(session, options);
    try {
      return await action(network);
    } finally {
      if (network.opened) await (await network.registries()).close();
    }
  }

  /** Runs a lookup, which counts as one step of progress. */
  async ask<T>(question: (lookups: Lookups) => Promise<T>): Promise<T> {
    this.advance(0, 1);
    try {
      return await question((await this.registries()).lookups);
    } finally {
      this.advance(1, 0);
    }
  }

  /** `ask`, for a question to a target that decides no pin. Every other reference counts as its file has it. */
  askTarget<T>(question: (context: ResolveContext) => Promise<T>): Promise<T> {
    const resolution: ResolveContext['resolution'] = (reference) => ({
      pin: () => Promise.resolve(reference.state === 'pinnable' ? reference.pin : undefined),
    });
    return this.ask((lookups) => question({ lookups, resolution, findRefusal: this.findRefusal }));
  }

  /** Why the working tree's or the base commit's `[sources]` refuses a source, which must then not be contacted. */
  readonly findRefusal = (source: Source): string | undefined => {
    const rules = listAllRules(this.session);
    return rules.map((each) => checkAllowList(each, source)?.message).find((message) => message !== undefined);
  };

  private advance(done: number, total: number): void {
    this.progress = { done: this.progress.done + done, total: this.progress.total + total };
    this.options.onProgress?.(this.progress);
  }
}
