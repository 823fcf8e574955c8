// The runtime input of every check. Nx runs it once for all tasks, at the workspace root, and hashes what it prints.
import { fingerprint, PinnerError } from 'pinner-core';
import { version } from '../package.json';
import { baseOf, currentInvocation } from './invocation';

async function main(): Promise<void> {
  const invocation = currentInvocation();
  const digest = await fingerprint({ base: baseOf(invocation) }).catch((error: unknown) => {
    // The tasks fail for the same reason, and say why. A failure is never cached.
    if (error instanceof PinnerError) return 'broken';
    throw error;
  });
  console.log(version, invocation.nonce ?? digest);
}

void main();
