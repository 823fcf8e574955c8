import type { Ecosystem } from '../../model/ecosystem';
import { nameOf } from '../../util/paths';
import { isChartTemplate } from '../shared/manifest-filter';
import { CHART, IMAGE_KEY, isValuesFile, KINDS, LITERAL_IMAGE, LOCK_NAMES } from './files';

export const helm: Ecosystem = {
  name: 'helm',
  enabledByDefault: false,
  patterns: ['*.yaml', '*.yml'],
  mayHaveReferences(file, files) {
    const { path, text } = file;
    if (isChartTemplate(files, path)) return text.search(LITERAL_IMAGE) >= 0 || KINDS.findCandidates(file).length > 0;
    const name = nameOf(path);
    // Ansible has a requirements.yaml too.
    if (LOCK_NAMES.has(name)) return name === CHART || /^["']?dependencies\b/m.test(text);
    return (isValuesFile(path) && IMAGE_KEY.test(text)) || KINDS.findCandidates(file).length > 0;
  },
  load: async () => (await import('./reader')).reader,
  loadProver: async () => (await import('./prover')).prover,
};
