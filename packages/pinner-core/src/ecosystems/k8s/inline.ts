// YAML that a kustomization holds in a string.
import { unlessBroken } from '../../model/error';
import type { SourceFile } from '../../model/text';
import { literalBody, parseYaml, type YamlNode, type YamlScalar } from '../../syntax/yaml';

export interface InlineYaml {
  /** The kustomization's file only if the values have their places in it, and so can be edited. */
  readonly file: SourceFile;
  /** Undefined if the string is not YAML. */
  readonly roots?: readonly YamlNode[];
}

export function parseInline(file: SourceFile, scalar: YamlScalar): InlineYaml {
  const body = literalBody(file, scalar);
  const roots = body && unlessBroken(() => parseYaml(file, body));
  if (roots) return { file, roots };
  // The padding puts the values past the file's end, so that none is taken for a value of the file.
  const padded = { ...file, text: `${' '.repeat(file.text.length)}\n${scalar.value}` };
  return { file: padded, roots: unlessBroken(() => parseYaml(padded)) };
}
