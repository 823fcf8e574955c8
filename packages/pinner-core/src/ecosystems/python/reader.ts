import type { Reader } from '../../model/ecosystem';
import { nameOf } from '../../util/paths';
import { link } from './link';
import { type Manifest, PYPROJECT } from './manifest';
import { readPyproject } from './pyproject';
import { readRequirementsFile } from './requirements-file';

export const reader: Reader<Manifest> = {
  extract: (file) => (nameOf(file.path) === PYPROJECT ? readPyproject(file) : readRequirementsFile(file)),
  link,
  afterRewrite: async (staging) => (await import('./finish')).finish(staging),
};
