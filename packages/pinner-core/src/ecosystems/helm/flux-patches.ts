// Finds the inline and JSON patches under which a pin of a Flux object would go wrong.
import { unlessBroken } from '../../model/error';
import { parseYaml, type YamlNode } from '../../syntax/yaml';
import { matchesPattern } from '../shared/kustomize-pattern';
import type { TargetedPatch } from './flux-builds';
import type { FluxObject, FluxObjects, ObjectRef } from './flux-objects';

/** By kind, the paths of the fields that name the chart, and of those that give its version. */
const FIELDS: Readonly<Record<string, { readonly chart: readonly string[]; readonly version: readonly string[] }>> = {
  HelmRelease: { chart: ['spec/chart/spec/chart', 'spec/chart/spec/sourceRef'], version: ['spec/chart/spec/version'] },
  HelmChart: { chart: ['spec/chart', 'spec/sourceRef'], version: ['spec/version'] },
  HelmRepository: { chart: ['spec/url'], version: [] },
  OCIRepository: { chart: ['spec/url'], version: ['spec/ref'] },
};

/** Whether a JSON operation has a value for a field, or for a part of it. */
function reaches(operation: YamlNode, field: string): boolean {
  const pointer = `${operation.text('path')?.slice(1)}/`;
  if (pointer.startsWith(`${field}/`)) return true;
  return field.startsWith(pointer) && !!operation.get('value', ...field.slice(pointer.length).split('/'));
}

function interferes(patch: TargetedPatch, root: YamlNode, { kind, name }: ObjectRef): boolean {
  const target = (patch.kind ?? patch.name) ? patch : { kind: root.text('kind'), name: root.text('metadata', 'name') };
  const fits = (pattern: string | undefined, actual = ''): boolean =>
    pattern === undefined || matchesPattern(`^(?:${pattern})$`, actual) !== false;
  const fields = FIELDS[kind];
  if (!fields || !fits(target.kind, kind) || !fits(target.name, name)) return false;
  const has = (field: string, isTest: boolean): boolean =>
    root.isMap
      ? !isTest && root.get(...field.split('/')) !== undefined
      : root.items.some((operation) => (operation.text('op') === 'test') === isTest && reaches(operation, field));
  if (fields.version.some((field) => has(field, true))) return true;
  return fields.chart.some((field) => has(field, false)) && !fields.version.some((field) => has(field, false));
}

/** A kustomization with a patch that tests the version of `object`, or keeps that version for another chart. */
export function findInterferingPatch(object: FluxObject, source: ObjectRef, objects: FluxObjects): string | undefined {
  const builds = objects.builds().list(object.file.path);
  return [...new Set(builds.flatMap(({ patches }) => patches))].find((patch) =>
    unlessBroken(() => parseYaml(patch))?.some((root) =>
      [object, source].some((each) => interferes(patch, root, each)),
    ),
  )?.path;
}
