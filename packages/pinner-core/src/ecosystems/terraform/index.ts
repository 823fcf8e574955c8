import type { Ecosystem } from '../../model/ecosystem';
import type { ModuleFormat } from '../../model/module-format';
import { nameOf } from '../../util/paths';
import {
  CONFIGURATION_FILES,
  hasTerragruntSource,
  isConfigurationFile,
  isStackFile,
  isTestFile,
  NATIVE_LOCK,
  STACK_FILES,
  TEST_FILES,
} from './files';

export const terraform: Ecosystem = {
  name: 'terraform',
  enabledByDefault: true,
  // Terragrunt includes files of any name, so each .hcl file is a candidate.
  patterns: [...CONFIGURATION_FILES, ...TEST_FILES, ...STACK_FILES, '*.hcl', 'terragrunt.hcl.json'],
  tools: ['git'],
  lockTools: { [NATIVE_LOCK]: ['tofu', 'terraform'] },
  mayBeUnrelated: (path) => path.endsWith('.hcl') && !nameOf(path).startsWith('terragrunt.'),
  mayHaveReferences({ path, text }) {
    const name = nameOf(path);
    if (isStackFile(path)) return true;
    if (isTestFile(path)) return /\b(module|provider)\b|\\u/.test(text);
    if (!/\.hcl(\.json)?$/.test(name)) return isConfigurationFile(path);
    // `terragrunt scaffold` fills these in as Go templates, so they are not HCL yet.
    if (/(^|\/)\.boilerplate\//.test(path) && text.includes('{{')) return false;
    // A unit's ref may be written in a file that has only `locals` or `inputs`, or whose blocks are indented.
    return (
      name !== NATIVE_LOCK &&
      (hasTerragruntSource({ path, text }) || /^[ \t]*(locals|inputs|terraform|generate)\b/m.test(text))
    );
  },
  load: async () => (await import('./reader')).reader,
  loadProver: async () => (await import('./prover')).prover,
};

export const moduleFormat: ModuleFormat = {
  isConfigurationFile,
  load: async () => (await import('./publishing/module-reader')).moduleReader,
};
