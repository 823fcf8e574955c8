import { PinnerError } from '../../model/error';
import type { SourceFile, Span } from '../../model/text';
import { parseYaml, type YamlNode } from '.';

/** Go, Jinja, ERB and Terraform templates. `${{ }}` is GitHub's, and is read only once the YAML has been parsed. */
const TEMPLATE = /(?<!\$)\{\{|\{%|<%|%\{~? *(if|for) /;

/** A template field inside a value, as in `docker inspect -f '{{.Id}}'`. It can only break its own line. */
const FORMAT_FIELD = /\{\{(?<!(?:^|[:-][ \t])[ \t]*\{\{) ?(?:json )?\.[\w.]* ?\}\}/gm;

/**
 * Like `parseYaml`, but returns undefined for a template that is not valid YAML until it is rendered. With `variables`,
 * `${NAME}` on the line of the error, or a variable at the start of any line, also marks a template.
 */
export function parseUnlessTemplate(
  file: SourceFile,
  span: Span | undefined,
  { variables }: { readonly variables: boolean },
): YamlNode[] | undefined {
  try {
    return parseYaml(file, span);
  } catch (error) {
    if (!(error instanceof PinnerError)) throw error;
    const text = file.text.slice(span?.start, span?.end);
    const line = file.text.split('\n', error.problems[0]?.line ?? 0).at(-1) ?? '';
    if (TEMPLATE.test(line) || TEMPLATE.test(text.replace(FORMAT_FIELD, 'field'))) return undefined;
    if (variables && (line.includes('${') || /^[ \t]*\$[{\w]/m.test(text))) return undefined;
    throw error;
  }
}
