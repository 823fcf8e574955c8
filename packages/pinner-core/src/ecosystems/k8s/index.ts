import type { Ecosystem } from '../../model/ecosystem';
import { hasKubernetesObject, hasValuesName } from '../shared/file-kinds';
import { isKustomization } from '../shared/kustomization';
import { isChartTemplate, listDocuments } from '../shared/manifest-filter';
import {
  isArgoOverrideFile,
  isJson,
  mayBeJsonManifest,
  mayHaveImages,
  mentionsSource,
  PATCHED,
  WORKLOADS,
} from './files';

export const k8s: Ecosystem = {
  name: 'k8s',
  enabledByDefault: false,
  patterns: ['*.yaml', '*.yml', '*.json', 'Kustomization'],
  isForeign: isJson,
  mayBeUnrelated: (path) => !isKustomization(path),
  mayHaveReferences(file, files) {
    const { path } = file;
    if (isJson(path) && !mayBeJsonManifest(file)) return false;
    // Of a chart's templates, only the git sources are read here.
    if (PATCHED.findCandidates(file).length > 0) return true;
    if (mentionsSource(file.text) && (hasValuesName(path) || hasKubernetesObject(file))) return true;
    const isCandidate =
      isKustomization(path) ||
      isArgoOverrideFile(path) ||
      listDocuments(file).some((document) => WORKLOADS.mayBeIn(document) || mayHaveImages(document));
    return isCandidate && !isChartTemplate(files, path);
  },
  recognizes: (file, files) => hasKubernetesObject(file) && !isChartTemplate(files, file.path),
  load: async () => (await import('./reader')).reader,
  loadProver: async () => (await import('./prover')).prover,
};
