// A root module pins every provider that it or its local modules need, to a version that satisfies all of them.
import type { View } from '../../model/ecosystem';
import { type Reference, type Site, skip } from '../../model/reference';
import { readIgnoreComment } from '../../syntax/ignore-comment';
import { groupBy, once } from '../../util/collections';
import { joinConstraints, PROVIDER_DIALECT } from '../../versioning/terraform';
import type { Consumers } from './consumers';
import type { BlockMerge, ProviderConstraints, ProviderData } from './data';
import type { Facts } from './extract';
import { constraintOf, findCallSite, type Folder, type ProviderNeed } from './folder';
import { listConstraints } from './installation';
import { type NativeLock, qualifyAmong, readNativeLock } from './native-lock';
import { providerSite, toAllowedReference, toProviderReference } from './providers';
import { RemoteConstraints } from './remote-constraints';
import { type EntryFile, findFileForBlock, findFileOfBlock, listRequiredBlocks } from './required-blocks';
import type { TerragruntGeneration } from './terragrunt/folders';

type ProviderReference = Reference<ProviderData>;

/** What the rest of the workspace means for a root. */
export interface RootContext {
  readonly consumers: Consumers;
  readonly findGeneration: () => TerragruntGeneration | undefined;
  /** Set if `pin` merges the root's `required_providers` blocks. */
  readonly merge?: BlockMerge;
}

export class RootProviders {
  private readonly lock: NativeLock;
  private readonly localNames: Set<string>;
  private readonly remote: RemoteConstraints;

  private readonly findEntryFile = once((): EntryFile => {
    const { consumers, merge } = this.surroundings;
    if (merge) return { path: merge.into };
    const [block] = listRequiredBlocks(this.root.activeFiles);
    return block ? findFileOfBlock(this.view, block) : findFileForBlock(this.view, consumers, this.root);
  });

  constructor(
    private readonly view: View<Facts>,
    private readonly root: Folder,
    private readonly called: readonly Folder[],
    private readonly surroundings: RootContext,
  ) {
    this.lock = readNativeLock(view, root.path);
    this.remote = new RemoteConstraints(root, called, this.lock);
    // The name `terraform` belongs to the built-in provider.
    this.localNames = new Set(['terraform', ...root.needs.map((need) => need.localName)]);
  }

  listReferences(): ProviderReference[] {
    const { root, lock } = this;
    const sources = [root, ...this.called].flatMap(({ needs }) => needs.map(({ address }) => address));
    const toAddress = ({ address, status }: ProviderNeed): string | undefined =>
      address && status === 'effective' ? qualifyAmong(address, sources, lock, root.defaultHost) : undefined;
    const inherited = groupBy(
      this.called.filter((folder) => folder !== root).flatMap((folder) => folder.needs),
      toAddress,
    );
    const own = groupBy(root.needs, toAddress);
    return [...new Set([...own.keys(), ...inherited.keys()])].flatMap((address) => {
      if (address !== undefined)
        return this.listProviderReferences(address, own.get(address) ?? [], inherited.get(address) ?? []);
      return (own.get(undefined) ?? []).map((need) =>
        need.status === 'overridden'
          ? toAllowedReference(need, root, 'an override file replaces this entry')
          : toProviderReference(need, root, lock, this.surroundings.consumers),
      );
    });
  }

  /** The references for one provider. The first place that can hold a version decides it, and the others copy it. */
  private listProviderReferences(
    address: string,
    own: readonly ProviderNeed[],
    inherited: readonly ProviderNeed[],
  ): ProviderReference[] {
    const isExact = (constraint: string): boolean => PROVIDER_DIALECT.exact(constraint) !== undefined;
    const [first, ...others] = own.filter((need) => need.requirement ?? need.version);
    const { root, lock, remote } = this;
    const { consumers } = this.surroundings;
    if (!first) {
      if (!listConstraints(inherited).some(isExact))
        return this.listUndeclaredReferences(address, own[0], inherited, { local: listConstraints(inherited), remote });
      return own.map((need) =>
        toAllowedReference(need, this.root, 'a module that this root calls names the exact version'),
      );
    }
    // If the first place is exact, an update changes the other exact pins with it, so they must not limit it.
    const siblings = listConstraints(others).filter((each) => !isExact(each) || !isExact(constraintOf(first)));
    const constraints = { local: [...siblings, ...listConstraints(inherited)], remote };
    const reference = toProviderReference(first, root, lock, consumers, { constraints, decidesRoot: true });
    const otherConstraints = {
      local: listConstraints(inherited),
      remote,
      first: { reference, constraints: listConstraints([first]) },
    };
    return [
      reference,
      ...others.map((need) => toProviderReference(need, root, lock, consumers, { constraints: otherConstraints })),
    ];
  }

  /** A provider that the root needs and does not declare. `afterRewrite` writes its entry. */
  private listUndeclaredReferences(
    address: string,
    implied: ProviderNeed | undefined,
    inherited: readonly ProviderNeed[],
    constraints: ProviderConstraints,
  ): ProviderReference[] {
    const { root, lock, surroundings } = this;
    const need = implied ?? inherited[0];
    const cause = implied ? this.findUseSite(implied) : findCallSite(root, (path) => this.view.own.has(path));
    if (!need || !cause) return [];
    const referenceAt = (site: Omit<Site, 'name'>, addAs?: string): ProviderReference => {
      const undeclared = { ...need, version: undefined, requirement: undefined };
      const inRoot = { constraints, decidesRoot: true, addAs };
      const reference = toProviderReference(undeclared, root, lock, surroundings.consumers, inRoot);
      return { ...reference, path: site.path, span: site.span, written: joinConstraints(constraints.local ?? []) };
    };
    const unpinnable = (reason: string, witnesses?: string[]): ProviderReference[] => [
      skip(referenceAt(cause), 'unpinnable', `${reason}; declare the provider yourself`, witnesses),
    ];
    const generated = root.activeFiles.some(({ requirements }) => requirements.length > 0)
      ? undefined
      : surroundings.findGeneration();
    if (generated)
      return unpinnable(`required_providers is generated by ${generated.generator}`, [
        generated.generator,
        generated.unit,
      ]);
    const entryFile = this.findEntryFile();
    if (entryFile.path === undefined) return unpinnable(entryFile.reason);
    const { path: destination, header } = entryFile;
    // A `pinner:ignore` comment counts where the provider is used, and else at the block that takes the entry.
    const site = !header || header.path === cause.path || this.hasIgnoreComment(cause) ? cause : header;
    const reference = referenceAt(site, implied?.localName ?? this.reserveLocalName(address));
    return [reference.state === 'pinnable' ? { ...reference, destination } : reference];
  }

  /** The resource or `provider` block that stands for an implied provider. One with a `pinner:ignore` comes first. */
  private findUseSite(implied: ProviderNeed): Site {
    const sites = this.root.activeFiles
      .flatMap(({ file, uses }) => (this.view.own.has(file.path) ? uses : []))
      .filter(({ localName }) => localName === implied.localName)
      .map(({ file, span }) => providerSite({ ...implied, file, span }));
    return sites.find((site) => this.hasIgnoreComment(site)) ?? sites[0] ?? providerSite(implied);
  }

  private hasIgnoreComment({ path, span }: Site): boolean {
    const file = this.view.read(path);
    return file !== undefined && readIgnoreComment(file, span.start) !== undefined;
  }

  private reserveLocalName(address: string): string {
    const [, namespace, type = ''] = address.split('/');
    let name = this.localNames.has(type) ? `${namespace}-${type}` : type;
    if (!/^[a-z]/.test(name)) name = `provider-${name}`;
    while (this.localNames.has(name)) name += '-pinned';
    this.localNames.add(name);
    return name;
  }
}
