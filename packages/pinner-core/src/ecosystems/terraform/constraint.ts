import type { PinnableReference, Reference } from '../../model/reference';
import type { SourceFile, Span } from '../../model/text';
import type { HclExpression } from '../../syntax/hcl/tree';
import { joinConstraints, PROVIDER_DIALECT, type TerraformDialect } from '../../versioning/terraform';

/** What to do when a remote module's provider constraints cannot be read. */
export const INIT_HINT =
  'run `tofu init` or `terraform init` in this folder: pinner then takes the version from .terraform.lock.hcl';

/** A range does not count against a provider's prerelease as such, because another module may name that version. */
export const accepts = (constraint: string, version: string): boolean =>
  PROVIDER_DIALECT.satisfies(version, joinConstraints([version, constraint]));

export const rawText = ({ text }: SourceFile, { start, end }: Span): string => text.slice(start, end);

export interface Constraint {
  readonly file: SourceFile;
  readonly dialect: TerraformDialect;
  /** Where the constraint is written. */
  readonly expression?: HclExpression;
  /** The constraint to use if there is no `expression`. */
  readonly implicit?: string;
}

/** Completes the reference for a module's or a provider's `version`. */
export function toConstraintReference<Data>(
  { data, metadata, ...site }: Omit<PinnableReference<Data>, 'state' | 'path' | 'written' | 'pin'>,
  { file, dialect, expression, implicit = '' }: Constraint,
): Reference<Data> {
  const written = expression ? expression.literal() : implicit;
  const base = { ...site, path: file.path, written: written ?? (expression ? rawText(file, expression) : '') };
  if (written === undefined)
    return { ...base, state: 'unpinnable', reason: 'the version is computed; write it out as a string' };
  if (!dialect.isConstraint(written)) {
    const hint = 'write it as "1.2.3", "~> 1.2" or ">= 1.2, < 2"';
    return { ...base, state: 'broken', problem: { code: 'parse', message: 'this is not a version constraint', hint } };
  }
  const exact = dialect.exact(written);
  return { ...base, state: 'pinnable', pin: exact === undefined ? undefined : { value: exact }, metadata, data };
}
