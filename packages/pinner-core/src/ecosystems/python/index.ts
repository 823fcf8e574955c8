import type { Ecosystem } from '../../model/ecosystem';

export const python: Ecosystem = {
  name: 'python',
  enabledByDefault: true,
  patterns: ['pyproject.toml', 'requirements*.txt', '*[-_.]requirements.txt', 'requirements/*.txt'],
  lockTools: { 'uv.lock': ['uv'], 'poetry.lock': ['poetry'], 'pdm.lock': ['pdm'] },
  load: async () => (await import('./reader')).reader,
};
