import type { PinnableReference, Reference } from '../../model/reference';
import type { Edit, SourceFile, Span } from '../../model/text';
import { replace } from '../../syntax/edits';
import { type HclExpression, quote } from '../../syntax/hcl/tree';
import type { TerraformDialect } from '../../versioning/terraform';

export const rawText = ({ text }: SourceFile, { start, end }: Span): string => text.slice(start, end);

export interface Constraint extends Pick<
  PinnableReference,
  'name' | 'offset' | 'ignoreCommentOffsets' | 'source' | 'target' | 'native' | 'notes'
> {
  readonly file: SourceFile;
  readonly dialect: TerraformDialect;
  /** Where the constraint is written. */
  readonly expression?: HclExpression;
  /** Without an expression, what is asked for, and the edits that write a version down. */
  readonly implicit?: string;
  readonly add: (version: string) => Edit[];
}

/** The reference for a module's or a provider's `version`. */
export function constraintReference({ file, dialect, expression, implicit = '', add, ...rest }: Constraint): Reference {
  const written = expression ? expression.literal() : implicit;
  const base = { path: file.path, written: written ?? (expression ? rawText(file, expression) : ''), ...rest };
  if (written === undefined)
    return { ...base, state: 'unpinnable', reason: 'the version is computed; write it out as a string' };
  if (!dialect.isConstraint(written)) {
    const hint = 'write it as "1.2.3", "~> 1.2" or ">= 1.2, < 2"';
    return { ...base, state: 'broken', problem: { code: 'parse', message: 'this is not a version constraint', hint } };
  }
  const exact = dialect.exact(written);
  return {
    state: 'pinnable',
    ...base,
    pin: exact === undefined ? undefined : { value: exact },
    rewrite: ({ value }) => (expression ? [replace(file.path, expression, quote(value))] : add(value)),
  };
}
