// What a Dockerfile, a compose file, a bake file and a devcontainer.json have in common.
import type { Reference } from '../../model/reference';
import { groupBy, remember } from '../../util/collections';
import type { ImageFields, ImageSite } from '../shared/image-reference';
import type { YamlImageData } from '../shared/yaml-image';
import type { BuildSettings } from './builds';
import type { DockerfileImageData } from './dockerfile';
import type { Feature } from './features';

export interface JsonImageData extends ImageFields {
  readonly kind: 'json-image';
}

export type Data = YamlImageData | DockerfileImageData | JsonImageData;

/** A compose file or a Dockerfile that another file names. */
export interface LinkedFile {
  readonly kind: 'compose' | 'dockerfile';
  readonly path: string;
  /** Where it is named. */
  readonly site: ImageSite;
}

/** The `image` of a compose service. Through an anchor, several services can have the same `start`. */
export interface ServiceImage {
  /** The key of the service's `BuildSettings`. */
  readonly key: string;
  readonly name: string;
  readonly start: number;
}

/** What a file of this ecosystem says. A Dockerfile has only `references`. */
export interface Facts {
  readonly references: readonly Reference<Data>[];
  readonly linkedFiles?: readonly LinkedFile[];
  readonly builds?: readonly BuildSettings[];
  readonly serviceImages?: readonly ServiceImage[];
  /** The keys of the services that this file has pulled even if they have a build, as by `pull_policy: always`. */
  readonly pulledServices?: readonly string[];
  readonly features?: readonly Feature[];
}

const servicesByOffset = new WeakMap<Facts, Map<number, ServiceImage[]>>();

/** The services whose image is written at an offset. Through a YAML anchor there may be several. */
export const listServicesAt = (facts: Facts, offset: number): ServiceImage[] =>
  remember(servicesByOffset, facts, () => groupBy(facts.serviceImages ?? [], ({ start }) => start)).get(offset) ?? [];
