// Workflow commands, which GitHub Actions turns into annotations.
import type { Annotation } from './annotations';
import { showPlace } from './rows';
import { safeLine } from './safe-text';

const escapeData = (text: string): string => text.replace(/[%\r\n]/g, encodeURIComponent);

const escapeProperty = (text: string): string => safeLine(text.replace(/[%\r\n:,]/g, encodeURIComponent));

function command(remark: Annotation): string {
  const { type, rule, path, line, column, lines } = remark;
  const title = ['pinner', rule, type === 'error' && type].filter(Boolean).join(' ');
  const properties = Object.entries({ file: path, line, col: column, title }).flatMap(([key, value]) =>
    value === undefined ? [] : [`${key}=${escapeProperty(String(value))}`],
  );
  // The log shows only the message, and only the first few commands become annotations.
  const message = [safeLine(showPlace(remark)), lines.join('\n')].filter(Boolean).join(': ');
  return `::${type === 'warning' ? type : 'error'} ${properties.join(',')}::${escapeData(message)}\n`;
}

export const githubText = (remarks: readonly Annotation[]): string => remarks.map(command).join('');
