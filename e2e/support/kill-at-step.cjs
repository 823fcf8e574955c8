// Preloaded into pinner. Kills it with SIGKILL just before the step that KILL_AT_STEP counts to. A step is a `git push`,
// a request that uploads something, or a file that is renamed into place.
const childProcess = require('node:child_process');
const { subscribe } = require('node:diagnostics_channel');
const fs = require('node:fs');

let steps = 0;

function step() {
  if (++steps === Number(process.env.KILL_AT_STEP)) process.kill(process.pid, 'SIGKILL');
}

function countCalls(owner, name, isStep) {
  const original = owner[name];
  owner[name] = (...args) => {
    if (isStep(...args)) step();
    return original(...args);
  };
}

countCalls(childProcess, 'spawn', (_, args) => args[0] === 'push');
countCalls(fs, 'renameSync', (_, target) => target.includes('/public/'));
subscribe('undici:request:create', ({ request }) => request.method === 'PUT' && step());
