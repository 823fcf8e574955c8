// A root pins every provider that its configuration needs, to a version that suits all of it.
import { groupBy } from '../../util/collections';
import type { View } from '../../model/ecosystem';
import { nameOf } from '../../util/paths';
import type { PinnableReference, Reference, ResolveContext, Site } from '../../model/reference';
import { blocksOf } from '../../syntax/hcl/tree';
import { allOf, PROVIDER_DIALECT } from '../../versioning/terraform';
import type { Facts } from './extract';
import { isOverride } from './files';
import { constraintOf, type Folder, type ProviderNeed } from './folder';
import { type NativeLock, qualify, readNativeLock } from './native-lock';
import type { Demands } from './provider-target';
import { allowed, providerSite, referenceOf } from './providers';
import { RemoteDemands } from './remote-demands';
import type { Generation } from './terragrunt';

/** A root's pin of a provider. */
export interface RootProvider extends PinnableReference {
  readonly root: {
    /** `host/namespace/type`. */
    readonly address: string;
    /** Set if `required_providers` has no entry yet: the name that the entry gets. */
    readonly addAs?: string;
  };
}

export const isRootProvider = (reference: PinnableReference): reference is RootProvider => 'root' in reference;

export class RootProviders {
  private readonly lock: NativeLock;
  private readonly localNames: Set<string>;
  private readonly remote: RemoteDemands;

  constructor(
    private readonly view: View<Facts>,
    private readonly root: Folder,
    private readonly called: readonly Folder[],
    private readonly generation: () => Generation | undefined,
  ) {
    this.lock = readNativeLock(view, root.path);
    this.remote = new RemoteDemands(root, called, this.lock);
    this.localNames = new Set(root.needs.map((need) => need.localName));
  }

  references(): Reference[] {
    const { root, lock } = this;
    const addressOf = ({ address, standing }: ProviderNeed): string | undefined =>
      address && standing === 'effective' ? qualify(address, lock, root.defaultHost) : undefined;
    const inherited = groupBy(
      this.called.filter((folder) => folder !== root).flatMap((folder) => folder.needs),
      addressOf,
    );
    const own = groupBy(root.needs, addressOf);
    return [...new Set([...own.keys(), ...inherited.keys()])].flatMap((address) => {
      if (address !== undefined) return this.provider(address, own.get(address) ?? [], inherited.get(address) ?? []);
      return (own.get(undefined) ?? []).map((need) =>
        need.standing === 'overridden'
          ? allowed(need, root, 'an override file replaces this entry')
          : referenceOf(need, root, lock),
      );
    });
  }

  /** The first place that can hold a version decides it, and any other follows. */
  private provider(address: string, own: readonly ProviderNeed[], inherited: readonly ProviderNeed[]): Reference[] {
    const valid = (needs: readonly ProviderNeed[]): string[] =>
      needs.map(constraintOf).filter((each) => PROVIDER_DIALECT.isConstraint(each));
    const isExact = (constraint: string): boolean => PROVIDER_DIALECT.exact(constraint) !== undefined;
    const [first, ...others] = own.filter((need) => need.requirement ?? need.version);
    const remote = (context: ResolveContext): Promise<string[]> => this.remote.on(address, context);
    if (!first) {
      if (!valid(inherited).some(isExact))
        return this.added(address, own[0], inherited, { local: valid(inherited), remote });
      return own.map((need) => allowed(need, this.root, 'a module that this root calls names the exact version'));
    }
    // Pins in step with an exact first place move with it on an update, and so do not hold it back.
    const siblings = valid(others).filter((each) => !isExact(each) || !isExact(constraintOf(first)));
    const leader = this.asRoot(
      referenceOf(first, this.root, this.lock, { local: [...siblings, ...valid(inherited)], remote }),
      address,
    );
    const follow = async (context: ResolveContext): Promise<string[]> => {
      const pin = await context.pinOf(leader);
      return pin ? [pin.value] : [...valid([first]), ...(await remote(context))];
    };
    return [
      leader,
      ...others.map((need) => referenceOf(need, this.root, this.lock, { local: valid(inherited), remote: follow })),
    ];
  }

  /** A provider that the root needs and does not declare. `finish` writes its entry. */
  private added(
    address: string,
    implied: ProviderNeed | undefined,
    inherited: readonly ProviderNeed[],
    demands: Demands,
  ): Reference[] {
    const need = implied ?? inherited[0];
    const cause = implied ? providerSite(implied) : this.siteOfCalls();
    const home = cause && this.homeOfEntries(cause);
    if (!need || !cause || !home) return [];
    const site = { ...(home.path === cause.path ? cause : home), name: providerSite(need).name };
    const written = allOf(demands.local ?? []);
    const reference = {
      ...referenceOf({ ...need, version: undefined, requirement: undefined }, this.root, this.lock, demands),
      ...site,
      written,
    };
    const unpinnable = (where: string, witnesses?: string[]): Reference[] => {
      const reason = `required_providers is ${where}; declare the provider there`;
      return [{ ...cause, name: site.name, written, source: reference.source, state: 'unpinnable', reason, witnesses }];
    };
    if (!this.view.own.has(home.path)) return unpinnable(`in ${nameOf(home.path)}, which is ignored`);
    const generated = this.root.live.some(({ requirements }) => requirements.length > 0)
      ? undefined
      : this.generation();
    if (generated) return unpinnable(`generated by ${generated.generator}`, [generated.generator, generated.unit]);
    return [this.asRoot(reference, address, implied?.localName ?? this.freeName(address))];
  }

  /** Where the root brings in the modules that it calls. If only its tests do, that is the top of its first file. */
  private siteOfCalls(): Site | undefined {
    const first = this.root.live.find(({ file }) => this.view.own.has(file.path));
    const call = this.root.calls.find(({ address }) => address?.kind === 'local');
    return call?.site ?? (first && { name: this.root.path, path: first.file.path, offset: 0 });
  }

  /** A module may have just one `required_providers` block, so an entry goes where that is, or would be. */
  private homeOfEntries(cause: Site): Omit<Site, 'name'> {
    const settings = this.root.live
      .filter(({ file }) => !isOverride(file.path))
      .flatMap(({ file, settings: blocks }) => blocks.map((block) => ({ path: file.path, block })));
    const declared = settings.flatMap(({ path, block }) =>
      blocksOf(block, 'required_providers').map((inner) => ({ path, block: inner })),
    );
    const home =
      declared[0] ?? settings.find(({ path }) => this.view.own.has(path) && !/(^|\/)backend\.[^/]*$/.test(path));
    return home ? { path: home.path, offset: home.block.start } : cause;
  }

  private freeName(address: string): string {
    const [, namespace, type = ''] = address.split('/');
    let name = this.localNames.has(type) ? `${namespace}-${type}` : type;
    while (this.localNames.has(name)) name += '-pinned';
    this.localNames.add(name);
    return name;
  }

  private asRoot(reference: Reference, address: string, addAs?: string): Reference | RootProvider {
    if (reference.state !== 'pinnable') return reference;
    return {
      ...reference,
      root: { address, addAs },
      review: (pin, context) => this.remote.review(address, pin, context),
    };
  }
}
