// Reads the arguments of `verify-release` as a module's source and version.
import type { Config } from '../../../model/config';
import type { NamedRelease } from '../../../model/module-format';
import { isCommit } from '../../../targets/git-address';
import { isDigest } from '../../../targets/image-name';
import { joinPath } from '../../../util/paths';
import { parseModuleAddress, TERRAFORM_REGISTRY, withOciSelector, withRef } from '../address';
import { gitModuleTarget, ociModuleTarget } from '../module-targets';
import { toPolicySource } from '../modules';

/** A git address needs no `git::` here, and no scheme. */
function toModuleSource(text: string): string {
  if (parseModuleAddress(text).kind !== 'other' || text.includes('::')) return text;
  return /^\w+:\/\//.test(text) ? `git::${text}` : `git::https://${text}`;
}

export function nameRelease(
  text: string,
  version: string,
  toTag: (folder: string) => string,
  config: Config,
): NamedRelease | undefined {
  const written = toModuleSource(text);
  const address = parseModuleAddress(written);
  const source = toPolicySource(address, config.terraform.registry ?? TERRAFORM_REGISTRY);
  switch (address.kind) {
    case 'registry':
      return { source, resolve: () => Promise.resolve({ value: version }) };
    case 'oci': {
      const requested = withOciSelector(written, `${isDigest(version) ? 'digest' : 'tag'}=${version}`);
      return {
        source,
        resolve: (context) => ociModuleTarget(requested, address.repository).resolve(requested, context),
      };
    }
    case 'git': {
      const isBareVersion = /^v?\d+\.\d+\.\d/.test(version) && !isCommit(version);
      const requested = withRef(written, isBareVersion ? toTag(joinPath(address.folder)) : version);
      return { source, resolve: (context) => gitModuleTarget(requested, address.url).resolve(requested, context) };
    }
    default:
      return undefined;
  }
}
