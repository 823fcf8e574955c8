import { isCompose } from '../../image-builds/files';
import type { Ecosystem } from '../../model/ecosystem';
import {
  BAKE_FILES,
  DEVCONTAINER_FILES,
  DOCKERFILES,
  hasOwnName,
  isBakeFile,
  isDevcontainer,
  isDockerfile,
} from './files';

export const docker: Ecosystem = {
  name: 'docker',
  enabledByDefault: true,
  // A compose file can have any name.
  patterns: [...DOCKERFILES, '*.yaml', '*.yml', ...BAKE_FILES, ...DEVCONTAINER_FILES],
  isForeign: (path) => !hasOwnName(path),
  mayBeUnrelated: (path) => /file[._-][^/]*$/i.test(path),
  mayHaveReferences: (file) => isCompose(file) || isDockerfile(file) || isBakeFile(file) || isDevcontainer(file.path),
  load: async () => (await import('./reader')).reader,
};
