import { jsonText } from '../report/json';
import type { Rendered } from '../report/render';
import { safeLine } from '../util/safe-text';
import type { Paint } from '../report/style';
import type { ToolStatus } from '../commands/toolchain/status';

function toolsText(tools: readonly ToolStatus[], paint: Paint): string {
  const width = Math.max(...tools.map(({ name }) => name.length));
  const lines = tools.flatMap(({ name, required, neededFor, path, hint }) => {
    const state = path === undefined ? paint(required ? 'red' : 'yellow', 'missing') : paint('green', 'found  ');
    const purpose = `${required ? 'needed for' : 'optional, to update'} ${neededFor.join(', ')}`;
    const details = [path, hint && `hint: ${hint}`].flatMap((detail) =>
      detail ? `    ${paint('dim', safeLine(detail))}` : [],
    );
    return [`${paint('bold', name.padEnd(width))}  ${state}  ${purpose}`, ...details];
  });
  return `${lines.join('\n')}\n`;
}

export function renderTools(tools: readonly ToolStatus[], format: 'text' | 'json', paint: Paint): Rendered {
  return {
    stdout: format === 'json' ? jsonText({ references: [], findings: [], tools }) : toolsText(tools, paint),
    stderr: '',
    exitCode: tools.some(({ required, path }) => required && path === undefined) ? 1 : 0,
  };
}
