// Nx hides what a passing task prints. This finds the warnings in that output, so that they can be shown after the tasks.
// It reads the text because that is all that Nx keeps of a cached task.
import { render, type Warning } from 'pinner-core';

/** A warning's first line, and the indented lines below it. */
const WARNING = /^warning: .*\n(?: +\S.*\n)*/gm;
const ONE_LINE = /^warning: (?:(?<path>[^\s:]+)(?::(?<line>\d+):(?<column>\d+))?: )?(?<message>.*)\n$/;

function parseWarning(text: string): Warning | undefined {
  const { path, line, column, message } = ONE_LINE.exec(text)?.groups ?? {};
  if (message === undefined) return undefined;
  return { message, path, ...(line !== undefined && { line: Number(line), column: Number(column) }) };
}

/** Gives each warning once, and folds the like warnings of different tasks as the command does. */
export async function collectWarnings(outputs: readonly string[]): Promise<string> {
  const texts = [...new Set(outputs.flatMap((output) => output.replaceAll('\r\n', '\n').match(WARNING) ?? []))];
  if (texts.length === 0) return '';
  const warnings = texts.flatMap((text) => parseWarning(text) ?? []);
  const { stderr } = await render({ command: 'check', report: { references: [], findings: [], warnings } });
  return stderr + texts.filter((text) => !ONE_LINE.test(text)).join('');
}

export const printWarnings = (text: string): Promise<unknown> =>
  new Promise((resolve) => process.stderr.write(text && `\nWarnings from pinner's tasks:\n${text}\n`, resolve));
