// One shape for findings, errors and warnings, for the formats that a code host shows inline: SARIF and GitHub.
import type { Problem } from '../model/error';
import type { Report } from '../model/report';
import type { Place } from '../model/text';
import { joinPath } from '../util/paths';
import { safeLine } from '../util/safe-text';
import { showAsked } from './wording';

export interface Annotation extends Partial<Place> {
  readonly type: 'finding' | 'error' | 'warning';
  /** A finding's kind, or an error's code. */
  readonly rule?: string;
  /** Already redacted and escaped. */
  readonly lines: readonly string[];
}

/** `folder` is the workspace root relative to the top of the repository, since code hosts expect paths from there. */
export function toAnnotations(
  { findings = [], warnings = [], problems = [] }: Partial<Report> & { readonly problems?: readonly Problem[] },
  folder: string,
): Annotation[] {
  const annotation = (type: Annotation['type'], item: Omit<Problem, 'code'>, rule?: string): Annotation => {
    const { path, line, column, message, hint } = item;
    const text = [showAsked(item), message].filter(Boolean).join(': ');
    const lines = [text, ...(hint ? [`hint: ${hint}`] : [])].map(safeLine);
    return { type, rule, lines, ...(path !== undefined && { path: joinPath(folder, path), line, column }) };
  };
  return [
    ...problems.map((problem) => annotation('error', problem, problem.code)),
    ...findings.map((finding) => annotation('finding', finding, finding.kind)),
    ...warnings.map((warning) => annotation('warning', warning)),
  ];
}
