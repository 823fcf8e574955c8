// The runtime input of every check. Nx runs it once for all tasks, at the workspace root, and hashes what it prints.
import { randomUUID } from 'node:crypto';
import { fingerprint, PinnerError } from 'pinner-core';
import { version } from '../package.json';
import { chooseBase, currentInvocation } from './invocation';

async function main(): Promise<void> {
  const invocation = currentInvocation();
  const digest = await fingerprint({ base: chooseBase(invocation) }).catch((error: unknown) => {
    // The tasks will fail for the same reason and report it. Nx never caches a failure.
    if (error instanceof PinnerError) return 'broken';
    // Nx would hash the text of any other error, and a pass could then be reused under another base.
    return randomUUID();
  });
  console.log(version, invocation.nonce ?? digest);
}

void main();
