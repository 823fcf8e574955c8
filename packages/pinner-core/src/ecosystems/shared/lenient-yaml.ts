import { unlessBroken } from '../../model/error';
import type { Files } from '../../model/files';
import { parseYaml, type YamlNode } from '../../syntax/yaml';

/** The first document of a file. Undefined if the file is missing or is not YAML, which its own tool will report. */
export function tryReadYaml(files: Files, path: string): YamlNode | undefined {
  return unlessBroken(() => files.parse(path, parseYaml)?.[0]);
}
