import { COMPOSE_FILES, isCompose } from '../../image-builds/files';
import type { Ecosystem } from '../../model/ecosystem';
import { BAKE_FILES, DOCKERFILES, isBakeFile, isDockerfile } from './files';

export const docker: Ecosystem = {
  name: 'docker',
  enabledByDefault: true,
  patterns: [...DOCKERFILES, ...COMPOSE_FILES, ...BAKE_FILES],
  mayHaveReferences: (file) => isDockerfile(file.path) || isCompose(file) || isBakeFile(file),
  load: async () => (await import('./reader')).reader,
};
