// Values that are YAML in a string, as in Argo CD's `values` or in a ConfigMap.
import { unlessBroken } from '../../../model/error';
import type { SourceFile } from '../../../model/text';
import { literalBody, type YamlScalar } from '../../../syntax/yaml';
import { remember } from '../../../util/collections';
import { parseValues, type Values } from './document';
import { readTemplatedValues } from './read-only';

const byScalar = new WeakMap<YamlScalar, Values[]>();

/** Only a `|` block holds its YAML verbatim, so only that can be edited. */
export function readEmbeddedValues(file: SourceFile, scalar: YamlScalar | undefined): Values[] {
  if (!scalar) return [];
  return remember(byScalar, scalar, () => {
    const span = literalBody(file, scalar);
    const values = span && unlessBroken(() => parseValues(file, span));
    return values?.every(({ root }) => root.isMap) ? values : readTemplatedValues(file, scalar.value);
  });
}
