// Values that pinner can see, in full or in part, but cannot edit: parameters, templates, and values kept elsewhere.
import { unlessBroken } from '../../../model/error';
import type { SourceFile, Span } from '../../../model/text';
import { parseYaml } from '../../../syntax/yaml';
import { scalarAt, YamlNode } from '../../../syntax/yaml/node';
import { groupBy } from '../../../util/collections';
import type { Path } from '../templates/terms';
import { indexValues, type Values } from './document';

/** The value of a key that is only known when the chart is installed. */
export const UNKNOWN_VALUE = '<unknown>';

export type Assignment = readonly [path: Path, value: string | YamlNode];

/** Values of which nothing is known, such as those in a Secret. */
export const toUnknownValues = (file: SourceFile): Values => ({
  ...indexValues(file, YamlNode.map([])),
  access: 'unknown',
});

export const toReadOnly = (values: Values): Values => ({
  ...values,
  access: values.access === 'unknown' ? 'unknown' : 'read-only',
});

/** Splits a key of `--set`, such as `a.b[0].c\.d`. */
export const splitSetKey = (key: string): Path =>
  (key.match(/(?:\\.|[^.[\]\\])+/g) ?? []).map((part) => part.replace(/\\(.)/g, '$1'));

export function buildTree(assignments: readonly Assignment[]): YamlNode {
  const [path = [], value = ''] = assignments.at(-1) ?? [];
  const text = (written: string): ReturnType<typeof scalarAt> => scalarAt(written, 'plain', 0, 0);
  if (path.length === 0)
    return typeof value === 'string' ? YamlNode.scalar(text(value === 'null' ? '' : value)) : value;
  const byKey = groupBy(
    assignments.filter(([each]) => each.length > 0),
    ([[key = '']]) => key,
  );
  return YamlNode.map(
    [...byKey].map(([key, group]) => ({
      key: text(key),
      value: buildTree(group.map(([each, inner]) => [each.slice(1), inner])),
    })),
  );
}

/** The values that some assignments make, as `--set` does. */
export const toAssignedValues = (file: SourceFile, assignments: readonly Assignment[]): Values[] =>
  assignments.length === 0 ? [] : [toReadOnly(indexValues(file, buildTree(assignments)))];

const ACTION = /\{\{[^]*?\}\}|\{%[^]*?%\}|%\{[^}]*\}|\$\{[^}]*\}/g;
/** An action that writes nothing by itself. */
const CONTROL = /^(?:\{%|%\{|\{\{-?\s*(?:\/\*|(?:if|else|end|range|with|define)\b|\$\w+\s*:?=))/;

export interface MaskedTemplate {
  /** The documents, or undefined if they still do not parse. */
  readonly roots?: readonly YamlNode[];
  /** Whether some action writes whole lines, which may hold any keys. */
  readonly hasGaps: boolean;
}

/** Parses a template as YAML. Each action becomes blanks, or a placeholder of the same length such as `<__env__>`. */
export function parseTemplateAsYaml(
  file: SourceFile,
  span: Span = { start: 0, end: file.text.length },
): MaskedTemplate {
  let hasGaps = false;
  const masked = file.text.slice(span.start, span.end).replace(ACTION, (action: string, at: number, all: string) => {
    const isWholeLine = /(?:^|\n)[ \t]*$/.test(all.slice(Math.max(0, at - 200), at));
    const isKey = /^\S*:/.test(all.slice(at + action.length, at + action.length + 200));
    if (!CONTROL.test(action) && (isKey || !isWholeLine)) return `<${action.slice(1, -1).replace(/\W/g, '_')}>`;
    hasGaps ||= !CONTROL.test(action);
    return action.replace(/[^\r\n]/g, ' ');
  });
  const text = file.text.slice(0, span.start) + masked + file.text.slice(span.end);
  const roots = unlessBroken(() => parseYaml({ path: file.path, text }, span));
  return { roots, hasGaps: hasGaps || !roots };
}

/** What can be seen of values in a template, or in a string that does not hold them verbatim. */
export function readTemplatedValues(file: SourceFile, text: string = file.text): Values[] {
  const { roots = [], hasGaps } = parseTemplateAsYaml({ path: file.path, text });
  const visible = roots.filter(({ isMap }) => isMap).map((root) => toReadOnly(indexValues(file, root)));
  return hasGaps || roots.some(({ scalar }) => scalar?.value) ? [toUnknownValues(file), ...visible] : visible;
}
