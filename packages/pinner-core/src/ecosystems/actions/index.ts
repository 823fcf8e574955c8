import type { Ecosystem } from '../../model/ecosystem';
import { nameOf } from '../../model/paths';
import { BUILD_FILES, mayBuild } from '../shared/build-files';

export const isWorkflow = (path: string): boolean => /(^|\/)\.github\/workflows\/[^/]+$/.test(path);

export const isAction = (path: string): boolean => /^action\.ya?ml$/.test(nameOf(path));

export const actions: Ecosystem = {
  name: 'actions',
  enabledByDefault: true,
  patterns: ['.github/workflows/*.yml', '.github/workflows/*.yaml', 'action.yml', 'action.yaml', ...BUILD_FILES],
  links: true,
  tools: ['git'],
  // Other tools have files named action.yml too.
  mayConcern: (file) => isWorkflow(file.path) || (isAction(file.path) && /\bruns\b/.test(file.text)) || mayBuild(file),
  load: async () => (await import('./reader')).reader,
};
