// The entry point of the `pinner` executable. It prepares V8 before any other code loads.
import { enableCodeCache } from '../host/code-cache';
import { tuneForShortRuns } from '../host/v8';

export { tuneForShortRuns };

export async function main(): Promise<void> {
  tuneForShortRuns();
  enableCodeCache(__dirname);
  await (await import('./process')).runInProcess();
}
