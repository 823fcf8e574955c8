import type { Ecosystem } from '../../model/ecosystem';
import { BUILD_FILES, mayBuild } from '../shared/build-files';
import { DOCKERFILES, isDockerfile } from './files';

export const docker: Ecosystem = {
  name: 'docker',
  enabledByDefault: true,
  patterns: [...DOCKERFILES, ...BUILD_FILES],
  links: true,
  mayHaveReferences: (file) => isDockerfile(file.path) || mayBuild(file),
  load: async () => (await import('./reader')).reader,
};
