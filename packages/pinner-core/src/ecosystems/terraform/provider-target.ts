import type { ResolveContext, Target } from '../../model/target';
import { noMatchingVersionError, type VersionSource, versionTarget } from '../../targets/version-list';
import { findHighestEligible } from '../../versioning/releases';
import { joinConstraints, PROVIDER_DIALECT } from '../../versioning/terraform';
import type { ProviderData } from './data';

/** The constraints on a provider that are known only once other references are resolved. */
async function lookUpConstraints({ address, constraints }: ProviderData, context: ResolveContext): Promise<string[]> {
  const { first, remote } = constraints;
  const firstPin = first && (await context.resolution(first.reference).pin());
  if (firstPin) return [firstPin.value];
  return [...(first?.constraints ?? []), ...((await remote?.forProvider(address, context)) ?? [])];
}

/** One configuration installs one version of a provider, so a pin has to satisfy every constraint in it. */
export function providerTarget(name: string, provider: ProviderData): Target {
  const { address, decidesRoot, constraints } = provider;
  const { local = [], remote } = constraints;
  const source: VersionSource = {
    address: { registry_source: name },
    dialect: PROVIDER_DIALECT,
    subject: address,
    dependsOnOtherReferences: true,
    releases: async ({ lookups }) => (await lookups.terraform()).providerReleases(address),
  };
  return {
    ...versionTarget(source),
    satisfies: (pin, requested) => PROVIDER_DIALECT.satisfies(pin.value, joinConstraints([requested, ...local])),
    async resolve(requested, context) {
      const [releases, others] = await Promise.all([source.releases(context), lookUpConstraints(provider, context)]);
      const value = findHighestEligible(PROVIDER_DIALECT, releases, joinConstraints([requested, ...local, ...others]));
      if (value !== undefined) return { value };
      const rest = joinConstraints([...local, ...others].filter((each) => each !== requested));
      const wanted = [requested, rest && `${rest} (from the rest of the configuration)`].filter(Boolean).join(' and ');
      throw noMatchingVersionError(source, wanted, releases);
    },
    assertCompatible:
      decidesRoot && remote ? (pin, context) => remote.assertCompatible(address, pin, context) : undefined,
  };
}
