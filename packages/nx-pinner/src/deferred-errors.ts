// After a failed batch Nx lists every task, which pushes the errors off the screen. So the executor leaves them in a
// file, and the plugin's last hook prints them below that list.
import { appendFileSync, existsSync, mkdirSync, readFileSync, rmSync } from 'node:fs';
import { dirname } from 'node:path';
import { currentInvocation } from './invocation';
import { workspaceDataPath } from './workspace-data';

interface Run {
  readonly workspaceRoot: string;
  /** Nx 21 gives a run no id. */
  readonly id?: string;
}

export const findErrorsFile = ({ workspaceRoot, id }: Run): string | undefined =>
  id === undefined ? undefined : workspaceDataPath(workspaceRoot, `pinner-errors-${id}.txt`);

/** Returns false if no hook will print the text, so that the tasks have to. */
export function deferErrors(text: string): boolean {
  const { errorsFile } = currentInvocation();
  if (errorsFile === undefined) return false;
  try {
    mkdirSync(dirname(errorsFile), { recursive: true });
    appendFileSync(errorsFile, text);
    return true;
  } catch {
    return false;
  }
}

/** Returns the errors of a run that has ended, and removes their file. */
export function takeDeferredErrors(run: Run): string | undefined {
  const file = findErrorsFile(run);
  if (file === undefined || !existsSync(file)) return undefined;
  const text = readFileSync(file, 'utf8');
  rmSync(file);
  return text;
}
