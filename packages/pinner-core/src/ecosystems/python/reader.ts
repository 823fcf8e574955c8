import type { PinChange, PinEdits, Reader } from '../../model/ecosystem';
import { nameOf } from '../../util/paths';
import { hashEdits } from './hashes';
import { link } from './link';
import { type Manifest, PYPROJECT } from './manifest';
import { readPyproject } from './pyproject';
import { type Data, installedVersion } from './references';
import { readRequirementsFile } from './requirements-file';
import { gitRequirementTarget, packageTarget } from './target';

function rewrite({ reference, pin }: PinChange<Data>): PinEdits {
  const { context, requirement, origin } = reference.data;
  if (origin.kind === 'git') return { edits: origin.write(pin) };
  const isCompiled = reference.pin && requirement.hashes?.length;
  return {
    edits: [...origin.write(pin.value), ...hashEdits(context, requirement, pin.value)],
    warning: isCompiled ? 'if the new version needs other packages, compile this file again' : undefined,
  };
}

export const reader: Reader<Manifest, Data> = {
  extract: (file) => (nameOf(file.path) === PYPROJECT ? readPyproject(file) : readRequirementsFile(file)),
  link,
  target: ({ data: { context, requirement, origin } }) =>
    origin.kind === 'git' ? gitRequirementTarget(origin) : packageTarget(context, requirement),
  nativeVersion: ({ data }) => (data.origin.kind === 'index' ? installedVersion(data) : undefined),
  rewrite,
  afterRewrite: async (editContext) => (await import('./after-rewrite')).afterRewrite(editContext),
};
