import type { Ecosystem } from '../../model/ecosystem';

export const python: Ecosystem = {
  name: 'python',
  enabledByDefault: true,
  patterns: ['pyproject.toml', 'requirements*.txt', '*[-_.]requirements.txt', 'requirements/*.txt'],
  links: true,
  load: async () => (await import('./reader')).reader,
};
