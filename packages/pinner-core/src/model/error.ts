import { unique } from '../util/collections';

export type ErrorCode = 'usage' | 'config' | 'parse' | 'lock' | 'resolve' | 'write';

/** An error that stops a command, with as much of its location as is known. */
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

/**
 * Problems are collected from many errors and thrown together as one. On the way, each carries the `cause` of its
 * error under this key, which survives a spread and is left out of JSON.
 */
const CAUSE = Symbol('cause');

type CaughtProblem = Problem & { readonly [CAUSE]?: unknown };

/** The problem as callers of the API see it. */
export const withoutCause = ({ [CAUSE]: _, ...problem }: CaughtProblem): Problem => problem;

/** Every failure that the user can fix. The command prints its problems and exits 2. */
export class PinnerError extends Error {
  override readonly name = 'PinnerError';
  readonly problems: readonly Problem[];

  /** `cause` is the error that led to the problems. If several did, it is an `AggregateError` of them. */
  constructor(problems: Problem | readonly Problem[], options: ErrorOptions = {}) {
    const all: readonly CaughtProblem[] = 'code' in problems ? [problems] : problems;
    const causes = unique([options.cause, ...all.map((problem) => problem[CAUSE])]).filter(
      (each) => each !== undefined,
    );
    const cause = causes.length > 1 ? new AggregateError(causes) : causes[0];
    super(all.map((problem) => problem.message).join('\n'), cause === undefined ? undefined : { cause });
    this.problems = all.map(withoutCause);
  }
}

/** A file is binary, or in an encoding that it does not declare. */
export class NotTextError extends PinnerError {}

/** A lookup that failed. The engine adds which reference asked. */
export function resolveError(message: string, hint?: string, cause?: unknown): PinnerError {
  return new PinnerError({ code: 'resolve', message, hint }, { cause });
}

export const usageError = (message: string, hint: string, more?: Partial<Problem>): PinnerError =>
  new PinnerError({ code: 'usage', message, hint, ...more });

/** For `catch`: a lookup that failed gives undefined. Any other error is a bug, and is thrown again. */
export function ignoreFailure(error: unknown): undefined {
  if (error instanceof PinnerError) return undefined;
  throw error;
}

/** Undefined if `read` meets a file that cannot be read or parsed. If that matters, the file's own scan reports it. */
export function unlessBroken<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    return ignoreFailure(error);
  }
}

/** The problems of a caught error, with `context` filling their gaps. Any other error is a bug, and is thrown again. */
export function toProblems(error: unknown, context: Partial<Problem> = {}): Problem[] {
  if (!(error instanceof PinnerError)) throw error;
  const { path, line, column, ...rest } = context;
  const cause = error.cause === undefined ? {} : { [CAUSE]: error.cause };
  return error.problems.map((problem) => ({
    ...rest,
    ...(problem.path ? {} : { path, line, column }),
    ...problem,
    ...cause,
  }));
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

/** For `catch`: the first problem on one line, with its file. An error about the run, or a bug, is thrown again. */
export function describeFailure(error: unknown): string {
  const [problem] = toProblems(error);
  if (!problem || problem.code === 'usage' || problem.code === 'config') throw error;
  const { path, line, message } = problem;
  return path === undefined ? message : `${[path, line].filter(Boolean).join(':')}: ${message}`;
}
