// A root module pins every provider that it or its local modules need, to a version that satisfies all of them.
import type { View } from '../../model/ecosystem';
import { type Reference, type Site, skip } from '../../model/reference';
import { NO_SPAN } from '../../model/text';
import { findBlocks } from '../../syntax/hcl/tree';
import { groupBy } from '../../util/collections';
import { nameOf } from '../../util/paths';
import { joinConstraints, PROVIDER_DIALECT } from '../../versioning/terraform';
import type { ProviderConstraints, ProviderData } from './data';
import { type Facts, headerSpan } from './extract';
import { isOverride } from './files';
import { constraintOf, type Folder, type ProviderNeed } from './folder';
import { type NativeLock, qualifyAddress, readNativeLock } from './native-lock';
import { providerSite, toAllowedReference, toProviderReference } from './providers';
import { RemoteConstraints } from './remote-constraints';
import type { TerragruntGeneration } from './terragrunt';

type ProviderReference = Reference<ProviderData>;

export class RootProviders {
  private readonly lock: NativeLock;
  private readonly localNames: Set<string>;
  private readonly remote: RemoteConstraints;

  constructor(
    private readonly view: View<Facts>,
    private readonly root: Folder,
    private readonly called: readonly Folder[],
    private readonly findGeneration: () => TerragruntGeneration | undefined,
  ) {
    this.lock = readNativeLock(view, root.path);
    this.remote = new RemoteConstraints(root, called, this.lock);
    this.localNames = new Set(root.needs.map((need) => need.localName));
  }

  listReferences(): ProviderReference[] {
    const { root, lock } = this;
    const toAddress = ({ address, status }: ProviderNeed): string | undefined =>
      address && status === 'effective' ? qualifyAddress(address, lock, root.defaultHost) : undefined;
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
          : toProviderReference(need, root, lock),
      );
    });
  }

  /** The references for one provider. The first place that can hold a version decides it, and the others copy it. */
  private listProviderReferences(
    address: string,
    own: readonly ProviderNeed[],
    inherited: readonly ProviderNeed[],
  ): ProviderReference[] {
    const listConstraints = (needs: readonly ProviderNeed[]): string[] =>
      needs.map(constraintOf).filter((each) => PROVIDER_DIALECT.isConstraint(each));
    const isExact = (constraint: string): boolean => PROVIDER_DIALECT.exact(constraint) !== undefined;
    const [first, ...others] = own.filter((need) => need.requirement ?? need.version);
    const { root, lock, remote } = this;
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
    const reference = toProviderReference(first, root, lock, { constraints, decidesRoot: true });
    const otherConstraints = {
      local: listConstraints(inherited),
      remote,
      first: { reference, constraints: listConstraints([first]) },
    };
    return [
      reference,
      ...others.map((need) => toProviderReference(need, root, lock, { constraints: otherConstraints })),
    ];
  }

  /** A provider that the root needs and does not declare. `afterRewrite` writes its entry. */
  private listUndeclaredReferences(
    address: string,
    implied: ProviderNeed | undefined,
    inherited: readonly ProviderNeed[],
    constraints: ProviderConstraints,
  ): ProviderReference[] {
    const need = implied ?? inherited[0];
    const cause = implied ? providerSite(implied) : this.findCallSite();
    const entrySite = cause && this.findEntrySite(cause);
    if (!need || !cause || !entrySite) return [];
    const referenceAt = (site: Omit<Site, 'name'>, addAs?: string): ProviderReference => {
      const undeclared = { ...need, version: undefined, requirement: undefined };
      const reference = toProviderReference(undeclared, this.root, this.lock, {
        constraints,
        decidesRoot: true,
        addAs,
      });
      return { ...reference, path: site.path, span: site.span, written: joinConstraints(constraints.local ?? []) };
    };
    const unpinnable = (where: string, witnesses?: string[]): ProviderReference[] => [
      skip(referenceAt(cause), 'unpinnable', `required_providers is ${where}; declare the provider there`, witnesses),
    ];
    if (!this.view.own.has(entrySite.path)) return unpinnable(`in ${nameOf(entrySite.path)}, which is ignored`);
    const generated = this.root.activeFiles.some(({ requirements }) => requirements.length > 0)
      ? undefined
      : this.findGeneration();
    if (generated) return unpinnable(`generated by ${generated.generator}`, [generated.generator, generated.unit]);
    return [
      referenceAt(
        entrySite.path === cause.path ? cause : entrySite,
        implied?.localName ?? this.reserveLocalName(address),
      ),
    ];
  }

  /** The site of the root's first local module call. If only its tests call modules, the top of its first file. */
  private findCallSite(): Site | undefined {
    const first = this.root.activeFiles.find(({ file }) => this.view.own.has(file.path));
    const call = this.root.calls.find(({ address }) => address?.kind === 'local');
    return call?.site ?? (first && { name: this.root.path, path: first.file.path, span: NO_SPAN });
  }

  /**
   * Where to add a new entry. A module may have only one `required_providers` block, so this is that block, or else a
   * `terraform` block outside the backend file, or else `cause`.
   */
  private findEntrySite(cause: Site): Omit<Site, 'name'> {
    const terraformBlocks = this.root.activeFiles
      .filter(({ file }) => !isOverride(file.path))
      .flatMap(({ file, terraformBlocks: blocks }) => blocks.map((block) => ({ path: file.path, block })));
    const declared = terraformBlocks.flatMap(({ path, block }) =>
      findBlocks(block, 'required_providers').map((inner) => ({ path, block: inner })),
    );
    const entrySite =
      declared[0] ?? terraformBlocks.find(({ path }) => this.view.own.has(path) && !/(^|\/)backend\.[^/]*$/.test(path));
    return entrySite ? { path: entrySite.path, span: headerSpan(entrySite.block) } : cause;
  }

  private reserveLocalName(address: string): string {
    const [, namespace, type = ''] = address.split('/');
    let name = this.localNames.has(type) ? `${namespace}-${type}` : type;
    while (this.localNames.has(name)) name += '-pinned';
    this.localNames.add(name);
    return name;
  }
}
