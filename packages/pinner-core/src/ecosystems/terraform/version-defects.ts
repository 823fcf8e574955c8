// Finds the provider versions that `init` refuses: a locked version or a pin that breaks a constraint. `init` accepts a
// provider that the native lock lacks, an entry that nothing needs, and an entry's outdated `constraints`.
import type { Defect, View } from '../../model/ecosystem';
import { isFloating, type Reference, type Site } from '../../model/reference';
import { groupBy } from '../../util/collections';
import { folderOf, joinPath } from '../../util/paths';
import { PROVIDER_DIALECT } from '../../versioning/terraform';
import { accepts } from './constraint';
import type { Data, LockRepair } from './data';
import type { Facts } from './extract';
import { NATIVE_LOCK } from './files';
import { constraintOf, findCallSite, type Folder, type ProviderNeed } from './folder';
import type { ModuleGraph } from './graph';
import { findTool, listInstalledNeeds, toLockedAddress, type Tool } from './installation';
import { type NativeLock, readNativeLock } from './native-lock';
import { providerSite } from './providers';

const exactVersion = (need: ProviderNeed): string | undefined => PROVIDER_DIALECT.exact(constraintOf(need));

const findUnmet = (needs: readonly ProviderNeed[], version: string): ProviderNeed | undefined =>
  needs.find((need) => !accepts(constraintOf(need), version));

export class VersionDefects {
  private readonly lock: NativeLock;
  private readonly tool: Tool;

  constructor(
    private readonly view: View<Facts>,
    private readonly graph: ModuleGraph,
    private readonly folder: Folder,
  ) {
    this.lock = readNativeLock(view, folder.path);
    this.tool = findTool(folder, this.lock, view.config.terraform.registry);
  }

  /** `references` are those of the root's providers. */
  listForRoot(tests: Folder, references: readonly Reference<Data>[]): Defect<LockRepair>[] {
    const floating = new Set(references.filter(isFloating).map(({ name }) => name));
    return [...this.groupNeeds([this.folder, tests])].flatMap(([address, needs]) => {
      const mayMove = needs.some((need) => floating.has(providerSite(need).name));
      return this.findConflict(needs) ?? this.findStaleEntry(address, needs, mayMove) ?? [];
    });
  }

  /** A reusable module's native lock is often a leftover, so it counts only against an exact version. */
  listForReusableModule(): Defect<LockRepair>[] {
    return [...this.groupNeeds([this.folder])]
      .flatMap(([address, needs]) => this.findStaleEntry(address, needs, false) ?? [])
      .filter(({ repair }) => repair);
  }

  /** For the folder of a Terragrunt unit, which runs `source` with its own native lock. */
  listForUnit(source: Folder, call: Site): Defect<LockRepair>[] {
    const mayMove = !this.graph.findReuseReason(source);
    return [...this.groupNeeds([source])].flatMap(
      ([address, needs]) => this.findStaleEntry(address, needs, mayMove, call) ?? [],
    );
  }

  private groupNeeds(starts: readonly Folder[]): Map<string, ProviderNeed[]> {
    const { graph, lock, tool } = this;
    const needs = listInstalledNeeds(graph, starts, tool).filter(
      (need) => need.address && need.version && PROVIDER_DIALECT.isConstraint(constraintOf(need)),
    );
    return groupBy(needs, ({ address }) => (address ? toLockedAddress(address, lock, tool) : ''));
  }

  private isOwn({ file: { path } }: ProviderNeed): boolean {
    return folderOf(path) === this.folder.path && this.view.own.has(path);
  }

  /** A plain `pin` keeps an existing pin, even if a called module has come to need another version. */
  private findConflict(needs: readonly ProviderNeed[]): Defect<never> | undefined {
    const pinned = needs.find((need) => this.isOwn(need) && exactVersion(need) !== undefined);
    const version = pinned && exactVersion(pinned);
    const unmet = version === undefined ? undefined : findUnmet(needs, version);
    if (!pinned || !unmet) return undefined;
    const site = providerSite(pinned);
    const other = `"${constraintOf(unmet)}" of ${unmet.file.path}`;
    const message = `${site.name} ${version} is outside ${other}, so \`init\` fails`;
    const hint = `write a version that suits both, or run \`pinner pin --update ${site.name}\``;
    const locked = this.lock.size > 0 ? `; \`pin\` then renews ${NATIVE_LOCK}` : '';
    return { ...site, message, hint: hint + locked };
  }

  /** `mayMove` is true if `pin` chooses a version for the provider, which the lock then follows. */
  private findStaleEntry(
    address: string,
    needs: readonly ProviderNeed[],
    mayMove: boolean,
    unitCall?: Site,
  ): Defect<LockRepair> | undefined {
    const { folder, tool } = this;
    const path = joinPath(folder.path, NATIVE_LOCK);
    // A lock that git ignores differs from machine to machine.
    const locked = this.view.isDiscovered(path) ? this.lock.get(address)?.version : undefined;
    const unmet = locked === undefined ? undefined : findUnmet(needs, locked);
    const site = unmet && this.findSite(unmet, needs, unitCall);
    if (!unmet || !site) return undefined;
    const version = needs.map(exactVersion).find((each) => each !== undefined && !findUnmet(needs, each));
    const constraint = constraintOf(unmet);
    return {
      ...site,
      message: `${path} has ${site.name} ${locked} and ${unmet.file.path} needs "${constraint}", so \`init\` fails`,
      hint: `run \`${unitCall ? 'terragrunt' : tool} init -upgrade\` in ${folder.path}, and commit ${NATIVE_LOCK}`,
      repair: version !== undefined || mayMove ? { kind: 'lock', folder: folder.path, address, version } : undefined,
    };
  }

  private findSite(unmet: ProviderNeed, needs: readonly ProviderNeed[], unitCall?: Site): Site | undefined {
    const own = [unmet, ...needs].find((need) => this.isOwn(need));
    if (own) return providerSite(own);
    const call = unitCall ?? findCallSite(this.folder, (path) => this.view.own.has(path));
    return call && { ...call, name: providerSite(unmet).name };
  }
}
