// Workflow commands, which GitHub Actions turns into annotations.
import type { Annotation } from './annotations';
import { showPlace } from './blocks';
import { safeLine } from '../util/safe-text';

const escapeData = (text: string): string => text.replace(/[%\r\n]/g, encodeURIComponent);

const escapeProperty = (text: string): string => safeLine(text.replace(/[%\r\n:,]/g, encodeURIComponent));

function toWorkflowCommand(annotation: Annotation): string {
  const { type, rule, path, line, column, lines } = annotation;
  const title = ['pinner', rule, type === 'error' && type].filter(Boolean).join(' ');
  const properties = Object.entries({ file: path, line, col: column, title }).flatMap(([key, value]) =>
    value === undefined ? [] : [`${key}=${escapeProperty(String(value))}`],
  );
  // Put the location in the message too: the log shows nothing else, and only the first few commands are annotated.
  const message = [safeLine(showPlace(annotation)), lines.join('\n')].filter(Boolean).join(': ');
  return `::${type === 'warning' ? type : 'error'} ${properties.join(',')}::${escapeData(message)}\n`;
}

export const githubText = (annotations: readonly Annotation[]): string => annotations.map(toWorkflowCommand).join('');
