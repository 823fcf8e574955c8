export type ErrorCode = 'usage' | 'config' | 'parse' | 'lock' | 'resolve' | 'write';

/** One thing that stopped a command, with as much of its place as is known. */
export interface Problem {
  readonly code: ErrorCode;
  readonly message: string;
  readonly hint?: string;
  readonly ecosystem?: string;
  readonly name?: string;
  readonly requested?: string;
  readonly path?: string;
  readonly line?: number;
  readonly column?: number;
}

/** Every failure that the user can mend. The command prints its problems and exits 2. */
export class PinnerError extends Error {
  override readonly name = 'PinnerError';
  readonly problems: readonly Problem[];

  constructor(problems: Problem | readonly Problem[]) {
    const all = 'code' in problems ? [problems] : problems;
    super(all.map((problem) => problem.message).join('\n'));
    this.problems = all;
  }
}

/** A lookup that failed. The engine adds the reference that asked. */
export function resolveError(message: string, hint?: string): PinnerError {
  return new PinnerError({ code: 'resolve', message, hint });
}

/** The problems of a caught error, with `context` filling their gaps. Any other error is a bug and is thrown on. */
export function toProblems(error: unknown, context: Partial<Problem> = {}): Problem[] {
  if (!(error instanceof PinnerError)) throw error;
  const { path, line, column, ...rest } = context;
  return error.problems.map((problem) => ({ ...rest, ...(problem.path ? {} : { path, line, column }), ...problem }));
}

export function throwIfAny(problems: readonly Problem[]): void {
  if (problems.length === 0) return;
  throw new PinnerError([...new Map(problems.map((problem) => [JSON.stringify(problem), problem])).values()]);
}

/** The message of anything that was thrown. Errors from another realm fail `instanceof`. */
export function messageOf(error: unknown): string {
  return typeof error === 'object' && error !== null && 'message' in error ? String(error.message) : String(error);
}

/** The `code` of a system error, such as `ENOENT`. */
export function codeOf(error: unknown): string | undefined {
  return typeof error === 'object' && error !== null && 'code' in error ? String(error.code) : undefined;
}
