import type { ResolveContext, Target } from '../../model/reference';
import { highest } from '../../versioning/dialect';
import { allOf, PROVIDER_DIALECT } from '../../versioning/terraform';
import { noMatchingVersion, type VersionSource, versionTarget } from '../../targets/version-list';

/** The constraints that the rest of a configuration puts on a provider. */
export interface Demands {
  /** Those that the repository shows. */
  readonly local?: readonly string[];
  /** Those that only a lookup can tell. */
  readonly remote?: (context: ResolveContext) => Promise<readonly string[]>;
}

interface ProviderSource extends Demands {
  /** The source as the lock knows it. */
  readonly name: string;
  /** `host/namespace/type`. */
  readonly address: string;
}

/** One configuration installs one version of a provider, so a pin has to satisfy every constraint in it. */
export function providerTarget({ name, address, local = [], remote }: ProviderSource): Target {
  const source: VersionSource = {
    address: { registry_source: name },
    dialect: PROVIDER_DIALECT,
    subject: address,
    dependsOnOtherReferences: true,
    versions: async ({ lookups }) => (await lookups.terraform()).providerVersions(address),
  };
  return {
    ...versionTarget(source),
    satisfies: (pin, requested) => PROVIDER_DIALECT.satisfies(pin.value, allOf([requested, ...local])),
    async resolve(requested, context) {
      const [versions, others = []] = await Promise.all([source.versions(context), remote?.(context)]);
      const value = highest(PROVIDER_DIALECT, versions, allOf([requested, ...local, ...others]));
      if (value !== undefined) return { value };
      const demanded = allOf([...local, ...others].filter((each) => each !== requested));
      const wanted = [requested, demanded && `${demanded} (from the rest of the configuration)`]
        .filter(Boolean)
        .join(' and ');
      throw noMatchingVersion(source, wanted, versions);
    },
  };
}
