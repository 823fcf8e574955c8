// The edits that pin a module or a provider.
import type { PinChange } from '../../model/ecosystem';
import type { LockEntry } from '../../model/lock';
import type { Pin } from '../../model/reference';
import type { Edit } from '../../model/text';
import { replace } from '../../syntax/edits';
import { addAfter, isJson } from '../../syntax/hcl/edit';
import { findAttribute, quote } from '../../syntax/hcl/tree';
import { findStaleLabel, writeLabel } from '../../syntax/label-comment';
import { withOciSelector, withParameters, withRef } from './address';
import type { Data, ModuleData, ProviderData } from './data';
import { writeRefSlot } from './terragrunt/ref-slot';

/** Sets `source`, and the comment after it that names the pin's tag or branch. */
function writeSource(data: ModuleData, source: string, pin: Pin, entries: readonly LockEntry[]): Edit[] {
  const { file, source: attribute } = data.call;
  const { end } = attribute.value;
  const old = data.kind === 'git' || data.kind === 'oci' ? data.label : undefined;
  const comment = isJson(file) ? [] : writeLabel(file, end, pin.label, old ?? findStaleLabel(file, end, entries));
  const value = data.slot ? writeRefSlot(data.slot, pin) : [replace(file.path, attribute.value, quote(source))];
  return [...value, ...comment];
}

/** Makes no edit for a provider without a `required_providers` entry: `afterRewrite` adds those one at a time. */
function writeProviderVersion({ need: { file, version, requirement } }: ProviderData, value: string): Edit[] {
  if (version) return [replace(file.path, version, quote(value))];
  const after = findAttribute(requirement?.members, 'source') ?? requirement?.members?.[0];
  if (after) return addAfter(file, after, 'version', value);
  const object = isJson(file) ? `{"version": ${quote(value)}}` : `{ version = ${quote(value)} }`;
  return requirement ? [replace(file.path, requirement.entry.value, object)] : [];
}

export function writePin({ reference: { path, data }, pin }: PinChange<Data>, entries: readonly LockEntry[]): Edit[] {
  switch (data.kind) {
    case 'provider':
      return writeProviderVersion(data, pin.value);
    case 'git':
      return writeSource(data, withRef(data.source, pin.value), pin, entries);
    case 'oci':
      return writeSource(data, withOciSelector(data.source, `digest=${pin.digest}`), pin, entries);
    case 'tfr':
      return writeSource(data, withParameters(data.source, ['version'], `version=${pin.value}`), pin, entries);
    case 'registry': {
      const { file, source, block } = data.call;
      if (data.version) return [replace(path, data.version, quote(pin.value))];
      return addAfter(file, source, 'version', pin.value, block);
    }
  }
}
