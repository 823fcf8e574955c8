import type { ProviderRelease } from '../../model/ports/terraform';
import type { ResolveContext, Target } from '../../model/target';
import { chooseOldEnough } from '../../targets/old-enough';
import { noMatchingVersionError, type VersionSource, versionTarget } from '../../targets/version-list';
import { folderOf } from '../../util/paths';
import { isEligible } from '../../versioning/releases';
import { joinConstraints, PROVIDER_DIALECT } from '../../versioning/terraform';
import type { ProviderData } from './data';

/** The constraints on a provider that are known only once other references are resolved. */
async function lookUpConstraints({ address, constraints }: ProviderData, context: ResolveContext): Promise<string[]> {
  const { first, remote } = constraints;
  const firstPin = first && (await context.resolution(first.reference).pin());
  if (firstPin) return [firstPin.value];
  return [...(first?.constraints ?? []), ...((await remote?.forProvider(address, context)) ?? [])];
}

/**
 * The highest matching release that `init` can install on this machine. If there is none, the configuration is meant
 * for another platform, so the highest matching release is what `init` takes there.
 */
async function chooseVersion(releases: readonly ProviderRelease[], constraint: string): Promise<string | undefined> {
  const matching = releases
    .filter((release) => isEligible(release) && PROVIDER_DIALECT.satisfies(release.version, constraint))
    .sort((a, b) => PROVIDER_DIALECT.compare(b.version, a.version));
  for (const release of matching) if (await release.isInstallable()) return release.version;
  return matching[0]?.version;
}

/** One configuration installs one version of a provider, so a pin has to satisfy every constraint in it. */
export function providerTarget(name: string, provider: ProviderData): Target {
  const { address, decidesRoot, constraints, need, locked } = provider;
  const { local = [], remote } = constraints;
  const hostOrigin = need.address?.host ? 'source' : locked === undefined ? 'default' : 'native-lock';
  const root = remote?.root.path ?? folderOf(need.file.path);
  const listReleases = async ({ lookups }: ResolveContext): Promise<readonly ProviderRelease[]> =>
    (await lookups.terraform()).providerReleases(address, root, hostOrigin);
  const source: VersionSource = {
    address: { registry_source: name },
    dialect: PROVIDER_DIALECT,
    subject: address,
    dependsOnOtherReferences: true,
    releases: listReleases,
    findDate: async ({ value }, { lookups }) =>
      (await lookups.terraform()).findProviderDate(address, value, root, hostOrigin),
  };
  return {
    ...versionTarget(source),
    listLimitingReferences: () => [constraints.first?.reference ?? [], remote?.listModules() ?? []].flat(),
    satisfies: (pin, requested) => PROVIDER_DIALECT.satisfies(pin.value, joinConstraints([requested, ...local])),
    async resolve(requested, context) {
      const [releases, others] = await Promise.all([listReleases(context), lookUpConstraints(provider, context)]);
      const choose = (left: readonly ProviderRelease[]): Promise<string | undefined> =>
        chooseVersion(left, joinConstraints([requested, ...local, ...others]));
      const value = (await chooseOldEnough(releases, choose, context)) ?? (await choose(releases));
      if (value !== undefined) {
        await remote?.assertNoDoubt(address, value);
        return { value };
      }
      const rest = joinConstraints([...local, ...others].filter((each) => each !== requested));
      const wanted = [requested, rest && `${rest} (from the rest of the configuration)`].filter(Boolean).join(' and ');
      throw noMatchingVersionError(source, wanted, releases);
    },
    assertCompatible:
      decidesRoot && remote ? (pin, context) => remote.assertCompatible(address, pin, context) : undefined,
  };
}
