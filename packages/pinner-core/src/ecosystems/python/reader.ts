import type { PinChange, PinEdits, Reader } from '../../model/ecosystem';
import { nameOf } from '../../util/paths';
import { rewriteHashes } from './hashes';
import { link } from './link';
import type { Repair } from './locks/contradictions';
import { type Manifest, PYPROJECT } from './manifest';
import { readPyproject } from './pyproject';
import { type Data, findInstalledVersion } from './references';
import { readRequirementsFile } from './requirements-file';
import { gitRequirementTarget, packageTarget } from './target';

function rewrite({ reference, pin }: PinChange<Data>): PinEdits {
  const { linkState, requirement, origin } = reference.data;
  if (origin.kind === 'git') return { edits: origin.write(pin) };
  const isCompiled = reference.pin && requirement.hashes?.length;
  return {
    edits: [...origin.write(pin.value), ...rewriteHashes(linkState, requirement, pin.value)],
    warning: isCompiled ? 'if the new version needs other packages, compile this file again' : undefined,
  };
}

export const reader: Reader<Manifest, Data, Repair> = {
  extract: (file) => (nameOf(file.path) === PYPROJECT ? readPyproject(file) : readRequirementsFile(file)),
  link,
  target: ({ data: { linkState, requirement, origin } }) =>
    origin.kind === 'git' ? gitRequirementTarget(origin) : packageTarget(linkState, requirement),
  nativeVersion: ({ data }) => (data.origin.kind === 'index' ? findInstalledVersion(data) : undefined),
  rewrite,
  afterRewrite: async (context) => (await import('./after-rewrite')).afterRewrite(context),
};
