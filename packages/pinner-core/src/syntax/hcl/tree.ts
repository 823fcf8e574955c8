// HCL's structure with ranges, in either of its syntaxes. Expressions are not evaluated.
import type { Span } from '../../model/text';

export interface HclExpression extends Span {
  /** The value of a number, or of a string without interpolation. */
  literal(): string | undefined;
  /** The members of an object literal with plain keys. */
  members(): readonly HclAttribute[] | undefined;
  /** The values of a list of literals. */
  literals(): readonly string[] | undefined;
}

export interface HclAttribute {
  readonly name: string;
  /** Where the name starts. */
  readonly start: number;
  readonly value: HclExpression;
}

export interface HclBody {
  readonly attributes: readonly HclAttribute[];
  readonly blocks: readonly HclBlock[];
}

/** The span runs from the type to the closing brace. */
export interface HclBlock extends HclBody, Span {
  readonly type: string;
  readonly labels: readonly string[];
  /** Where the opening brace is. */
  readonly open: number;
}

export const findAttribute = (
  attributes: readonly HclAttribute[] | undefined,
  name: string,
): HclAttribute | undefined => attributes?.find((attribute) => attribute.name === name);

export const findBlocks = (body: HclBody, type: string): HclBlock[] =>
  body.blocks.filter((block) => block.type === type);

/** A string literal, which reads the same in both syntaxes. */
export const quote = (value: string): string => JSON.stringify(value).replace(/[$%](?=\{)/g, '$&$&');
