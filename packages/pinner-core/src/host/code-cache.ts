// Compiling pinner's code is a quarter of a short run, so V8's compiled code is kept for the next one. The cache is in
// the package itself: whoever can write there can change the code anyway, which is not so for a temporary folder.
import fs from 'node:fs';
import Module, { createRequire } from 'node:module';
import { basename, dirname, join } from 'node:path';
import { Script } from 'node:vm';
import { crc32 } from 'node:zlib';

type Wrapper = (exports: unknown, require: NodeJS.Require, module: NodeJS.Module, file: string, folder: string) => void;

/** A cache only saves time, so a failure to use it is no error. */
function attempt<T>(action: () => T): T | undefined {
  try {
    return action();
  } catch {
    return undefined;
  }
}

const CHECKSUM_BYTES = 8;

const toChecksum = (data: Buffer): Buffer => Buffer.from(crc32(data).toString(16).padStart(CHECKSUM_BYTES));

/** V8 crashes on damaged data, so each file starts with a checksum. */
function load(path: string): Buffer | undefined {
  const bytes = fs.readFileSync(path);
  const data = bytes.subarray(CHECKSUM_BYTES);
  return toChecksum(data).equals(bytes.subarray(0, CHECKSUM_BYTES)) ? data : undefined;
}

function save(path: string, script: Script): void {
  fs.mkdirSync(dirname(path), { recursive: true });
  const temporary = `${path}.${process.pid}`;
  const descriptor = fs.openSync(temporary, 'wx');
  try {
    const data = script.createCachedData();
    fs.writeFileSync(descriptor, Buffer.concat([toChecksum(data), data]));
    fs.renameSync(temporary, path);
  } finally {
    fs.closeSync(descriptor);
    fs.rmSync(temporary, { force: true });
  }
}

/** What Node 22 has built in. The cache is saved on exit, when it also has the functions that the run compiled. */
function cacheOnNode20(code: string, cache: string): void {
  const { extensions } = createRequire(__filename);
  const loadPlainly = extensions['.js'];
  const unsaved = new Map<string, Script>();
  extensions['.js'] = (module, filename): unknown => {
    if (!filename.startsWith(code)) return loadPlainly(module, filename);
    // V8 checks its own version and flags, but of the source only the length.
    const path = join(cache, process.version, `${basename(filename)}-${fs.statSync(filename).ctimeMs}`);
    const cachedData = attempt(() => load(path));
    const script = new Script(Module.wrap(fs.readFileSync(filename, 'utf8')), { filename, cachedData });
    if (!cachedData || script.cachedDataRejected) unsaved.set(path, script);
    const run = script.runInThisContext() as Wrapper;
    return run(module.exports, createRequire(filename), module, filename, dirname(filename));
  };
  process.once('exit', () => attempt(() => unsaved.forEach((script, path) => save(path, script))));
}

/** Caches the code that is loaded from the folder `code` from now on. */
export function enableCodeCache(code: string): void {
  if (process.env.NODE_DISABLE_COMPILE_CACHE) return;
  const cache = join(code, '.code-cache');
  if ('enableCompileCache' in Module) (Module.enableCompileCache as (folder: string) => unknown)(cache);
  else cacheOnNode20(code, cache);
}
