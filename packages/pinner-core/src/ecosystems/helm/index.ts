import type { Ecosystem } from '../../model/ecosystem';
import { nameOf } from '../../util/paths';
import { hasValuesName } from '../shared/file-kinds';
import { isKustomization } from '../shared/kustomization';
import { isChartTemplate } from '../shared/manifest-filter';
import { CONFIGURATION_FILES, isConfigurationFile } from '../shared/terraform-files';
import {
  BASE_KEY,
  CHART,
  DATA_KINDS,
  IMAGE_KEY,
  isGoTemplate,
  isHelmfile,
  isManifest,
  isTemplateFile,
  isTerraform,
  isValuesFile,
  isYaml,
  KINDS,
  LOCK_NAMES,
  matchLiteralImages,
  mayDeclareReleases,
  OTHER_KINDS,
  TEMPLATE_FILES,
} from './files';

export const helm: Ecosystem = {
  name: 'helm',
  enabledByDefault: false,
  patterns: ['*.yaml', '*.yml', 'Kustomization', ...TEMPLATE_FILES, ...CONFIGURATION_FILES],
  isForeign: (path) => isTerraform(path) || (isTemplateFile(path) && !isGoTemplate(path)),
  mayBeUnrelated: (path) => !LOCK_NAMES.has(nameOf(path)) && !hasValuesName(path),
  mayHaveReferences(file, files) {
    const { path, text } = file;
    if (isTerraform(path)) return isConfigurationFile(path) && mayDeclareReleases(file);
    if (isChartTemplate(files, path))
      return matchLiteralImages(file).length > 0 || KINDS.findCandidates(file).length > 0;
    if (isGoTemplate(path)) return isHelmfile(file) || BASE_KEY.test(text) || IMAGE_KEY.test(text);
    if (isTemplateFile(path)) return IMAGE_KEY.test(text);
    const name = nameOf(path);
    // Ansible has a requirements.yaml too. A quoted key may hide its name in escapes.
    if (LOCK_NAMES.has(name)) return name === CHART || /(?:^ *|[{,]\s*)(?:["']?dependencies\b|"\w*\\[ux])/im.test(text);
    // A values file can have any name, and any key in it can be a switch that changes an image.
    if (isValuesFile(path) || isKustomization(path) || !isManifest(file)) return true;
    return mayDeclareReleases(file) || [DATA_KINDS, OTHER_KINDS].some((kinds) => kinds.findCandidates(file).length > 0);
  },
  recognizes(file, files) {
    const { path } = file;
    if (isTerraform(path))
      return /^[ \t]*(?:resource|data)[ \t]+"?helm_(?:release|template)\b|"helm_release"\s*:/m.test(file.text);
    if (nameOf(path) === CHART || hasValuesName(path) || isChartTemplate(files, path)) return true;
    if (!isYaml(path)) return false;
    return isHelmfile(file) || [KINDS, OTHER_KINDS].some((kinds) => kinds.findCandidates(file).length > 0);
  },
  load: async () => (await import('./reader')).reader,
  loadProver: async () => (await import('./prover')).prover,
};
