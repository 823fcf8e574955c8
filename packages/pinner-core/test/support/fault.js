// Preloaded with `node -r`. FAULT=how:n makes the nth disk write fail, where `how` is `full`, `broken` or a signal.
// The file FAULT_LOG is created when the fault occurs.
const fs = require('node:fs');

const [how, nth] = process.env.FAULT.split(':');
const { writeFileSync } = fs;
let [count, inside] = [0, false];

function injectFault(name, args) {
  writeFileSync(process.env.FAULT_LOG, name);
  if (name === 'writeFileSync' && how !== 'SIGINT') writeFileSync(args[0], args[1].slice(0, args[1].length >> 1));
  if (how.startsWith('SIG')) process.kill(process.pid, how);
  else throw Object.assign(new Error('ENOSPC: no space left on device'), { code: 'ENOSPC' });
}

for (const name of ['openSync', 'writeFileSync', 'fsyncSync', 'renameSync', 'mkdirSync']) {
  const original = fs[name];
  fs[name] = (...args) => {
    if (inside || (name === 'openSync' && args[1] !== 'wx')) return original(...args);
    inside = true;
    try {
      // A disk that is full stays full, though renames still work. A broken one fails every call from then on.
      const persists = how === 'broken' || (how === 'full' && name !== 'renameSync');
      if (++count === Number(nth) || (count > Number(nth) && persists)) injectFault(name, args);
      return original(...args);
    } finally {
      inside = false;
    }
  };
}
