// The objects of a simulated build, and how a step selects among them.
import type { Site } from '../../../model/reference';
import { matchesPattern } from '../../shared/kustomize-pattern';
import { UNKNOWN } from '../image-entry';
import { matchesLabels } from './labels';
import type { Selector, Variable } from './spec';
import { copyFields, type Fields, getText, listTexts, type Text, toText, type Value } from './value';

export interface Resource {
  readonly fields: Fields;
  /** A step may select an object by a name or a namespace that it had earlier in the build. */
  readonly names: Set<string>;
  readonly namespaces: Set<string>;
  /** True if it is in for an object that pinner cannot read. It has only the fields that steps have set. */
  readonly isStandIn?: boolean;
  /** True for a generated object whose name ends in a hash of its data. */
  readonly isHashed?: boolean;
}

/** Where a step is written. `name` says what it is, as in `the replacement`. */
export type Step = Site;

/** A step whose result a digest in `image` would change. */
export interface Conflict {
  readonly image: Text;
  readonly step: Step;
  /** What the step does, as in `cuts the image apart`. */
  readonly action: string;
  /** What the user can change so that the image can be pinned. */
  readonly advice: string;
  /** True if the image has a digest already, and the build is wrong because of it. */
  readonly isBroken: boolean;
  /** The text that the step writes, if a later step of the kustomization could still put it right. */
  readonly result?: string;
}

/** Enough for any real build. Bases that include each other many times could otherwise multiply without end. */
const MAX_RESOURCES = 20_000;

export const toResource = (fields: Fields, flags?: Pick<Resource, 'isStandIn' | 'isHashed'>): Resource => ({
  fields,
  names: new Set(),
  namespaces: new Set(),
  ...flags,
});

export function toBareObject(kind: string, name: string): Fields {
  return new Map<string, Value>([
    ['kind', toText(kind)],
    ['metadata', new Map([['name', toText(name)]])],
  ]);
}

export class BuildState {
  resources: Resource[] = [];
  /** The images that entries of `images` may have given to objects that pinner cannot read. */
  assumedImages: Text[] = [];
  readonly variables = new Set<Variable>();
  readonly imagePaths = new Set<string>();
  /** The steps of this build that wrote to an image field, and whether each value that they wrote is known. */
  readonly writers = new Map<Step, boolean>();
  hasUnknownObjects = false;
  /** True after a transformer that pinner does not simulate. It may have changed names, namespaces and labels. */
  hasUnknownMetadata = false;

  constructor(readonly report: (conflict: Conflict) => void) {}

  include(base: BuildState): void {
    for (const each of base.resources.slice(0, Math.max(0, MAX_RESOURCES - this.resources.length))) {
      const [names, namespaces] = [new Set(each.names), new Set(each.namespaces)];
      this.resources.push({ ...each, fields: copyFields(each.fields), names, namespaces });
    }
    this.assumedImages = [...new Set([...this.assumedImages, ...base.assumedImages])].slice(0, MAX_RESOURCES);
    for (const variable of base.variables) this.variables.add(variable);
    for (const path of base.imagePaths) this.imagePaths.add(path);
    this.hasUnknownObjects ||= base.hasUnknownObjects;
    this.hasUnknownMetadata ||= base.hasUnknownMetadata;
  }

  listStrings(): Text[] {
    return [
      ...this.resources.flatMap(({ fields }) => [...listTexts(fields)].map(({ value }) => value)),
      ...this.assumedImages,
    ];
  }

  /** Call this before a step that may rename objects or move them. */
  recordIds(): void {
    for (const { fields, names, namespaces } of this.resources) {
      names.add(getText(fields, 'metadata', 'name') ?? '');
      namespaces.add(getText(fields, 'metadata', 'namespace') ?? 'default');
    }
  }

  /** Adds a stand-in if the selector may also mean an object that pinner cannot read. */
  select(selector: Selector): Resource[] {
    this.recordIds();
    const found = this.resources.filter((each) => this.matches(each, selector));
    const isOneObject = /^[\w.-]+$/.test(selector.name ?? '') && found.length > 0;
    if (!this.hasUnknownObjects || isOneObject || found.some(({ isStandIn }) => isStandIn)) return found;
    const standIn = toResource(toBareObject(selector.kind ?? UNKNOWN, selector.name ?? UNKNOWN), { isStandIn: true });
    this.resources.push(standIn);
    return [...found, standIn];
  }

  matches(resource: Resource, selector: Selector): boolean {
    const { kind, name, namespace } = selector;
    const { fields, names, namespaces, isStandIn } = resource;
    const isAny = (pattern: string | undefined, texts: Iterable<string>): boolean =>
      !pattern || [...texts].some((text) => text === UNKNOWN || matchesPattern(`^(?:${pattern})$`, text) !== false);
    if (!isAny(kind, [getText(fields, 'kind') ?? ''])) return false;
    if (this.hasUnknownMetadata) return isAny(name, names) || [...names].some((each) => name?.includes(each));
    if (!isAny(name, names)) return false;
    return (
      isStandIn === true ||
      (isAny(namespace, namespaces) && matchesLabels(selector, (map, key) => getText(fields, 'metadata', map, key)))
    );
  }
}
