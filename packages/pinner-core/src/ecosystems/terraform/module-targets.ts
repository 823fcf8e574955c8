import { redact } from '../../util/redact';
import type { Pin, Target } from '../../model/reference';
import { MODULE_DIALECT } from '../../versioning/terraform';
import { gitTarget } from '../../targets/git';
import { formatImage, parseImage } from '../../targets/image-name';
import { imageTarget } from '../../targets/image';
import { versionTarget } from '../../targets/version-list';
import { parameter, withParameters } from './address';

/** The lock's address for a source: all of it but what selects the version. */
const addressOf = (source: string): Target['address'] => ({
  module_source: redact(withParameters(source, ['ref', 'depth', 'tag', 'digest', 'version'])),
});

/** `address` is `host/namespace/name/system`. */
export function registryModuleTarget(source: string, address: string): Target {
  return versionTarget({
    address: addressOf(source.replace(/^.*?(?=(?<!:\/?)\/\/|\?|$)/, (name) => name.toLowerCase())),
    dialect: MODULE_DIALECT,
    subject: address,
    async versions({ lookups }) {
      const releases = await (await lookups.terraform()).moduleReleases(address);
      return releases.map(({ version }) => MODULE_DIALECT.only(version));
    },
  });
}

/** A shallow clone can fetch a branch or a tag but not a commit, so `depth` goes. */
export const withRef = (source: string, ref: string): string =>
  withParameters(source, ['ref'], `ref=${ref.replaceAll('+', '%2B')}`, ['depth']);

export function gitModuleTarget(source: string, url: string, label?: string): Target {
  return gitTarget({
    address: addressOf(source),
    url,
    label,
    withRef,
    refOf: (requested) => parameter(requested, 'ref'),
  });
}

/** The file keeps only the digest, with the tag as a comment, so the pin is `repository@digest` and the tag its label. */
export function ociModuleTarget(source: string, repository: string, label?: string): Target {
  const image = imageTarget({ name: repository, repository });
  const tagOf = (requested: string): string | undefined =>
    parameter(requested, 'tag') ?? (parameter(requested, 'digest') === undefined ? 'latest' : label);
  const asImage = (requested: string): string =>
    formatImage({ name: repository, tag: tagOf(requested), digest: parameter(requested, 'digest') });
  const asModule = (pin: Pin): Pin => {
    const { tag, digest } = parseImage(pin.value) ?? {};
    return { value: formatImage({ name: repository, digest }), label: tag };
  };
  return {
    address: addressOf(source),
    evidence: 'registry',
    parsePin(text, requested) {
      const pin = image.parsePin(text, asImage(requested));
      return pin && asModule(pin);
    },
    satisfies(pin, requested) {
      const digest = parameter(requested, 'digest');
      return digest === undefined
        ? (pin.label ?? tagOf(requested)) === tagOf(requested)
        : pin.value.endsWith(`@${digest}`);
    },
    resolve: async (requested, context) => asModule(await image.resolve(asImage(requested), context)),
    followedTag: tagOf,
    retarget: (requested, tag) =>
      withParameters(requested, ['tag', 'digest'], `tag=${parseImage(image.retarget(requested, tag))?.tag}`),
    newest: (requested, context) => image.newest(asImage(requested), context),
    verify(pin, requested, context) {
      const value = formatImage({ name: repository, tag: tagOf(requested), digest: parseImage(pin.value)?.digest });
      return image.verify({ value }, asImage(requested), context);
    },
  };
}
