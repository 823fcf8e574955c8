// Creates temporary git repositories, and runs the built command and other programs in them.
import { execFileSync, spawn } from 'node:child_process';
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, relative, resolve } from 'node:path';

/** The root of this repository. npm starts every test, demo and benchmark there. */
export const CHECKOUT = resolve('.');
export const PINNER = join(CHECKOUT, 'packages/pinner-core/bin/pinner.js');

/** Runs a program without blocking, so that servers in this process can answer it. */
export function run(command, args, { input, ...options } = {}) {
  return new Promise((done, fail) => {
    const child = spawn(command, args, options);
    const printed = { stdout: '', stderr: '' };
    for (const stream of ['stdout', 'stderr'])
      child[stream].setEncoding('utf8').on('data', (text) => (printed[stream] += text));
    child.on('error', fail);
    child.on('close', (status, signal) =>
      done({ code: status ?? signal, ...printed, output: printed.stdout + printed.stderr }),
    );
    child.stdin.on('error', () => {}).end(input);
  });
}

function filesIn(folder) {
  const files = readdirSync(folder, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  const names = files.map((entry) => relative(folder, join(entry.parentPath, entry.name)));
  const kept = names.filter((name) => !name.startsWith('.git/'));
  return Object.fromEntries(kept.map((name) => [name, readFileSync(join(folder, name), 'utf8')]));
}

let emptyGitFolder;

/** A git repository in a temporary folder, with a home folder of its own. */
export class Scratch {
  constructor(files = {}, env = {}) {
    this.folder = realpathSync(mkdtempSync(join(tmpdir(), 'pinner-test-')));
    this.root = join(this.folder, 'repo');
    this.home = join(this.folder, 'home');
    this.env = { PATH: process.env.PATH, HOME: this.home, NO_COLOR: '1', ...env };
    for (const folder of [this.root, this.home]) mkdirSync(folder);
    this.write(files);
    this.#initGit();
  }

  /** Runs `git init` for the first repository only, and copies the result to later ones, which is much faster. */
  #initGit() {
    if (!emptyGitFolder) {
      this.git('init', '-q', '-b', 'main', '--template=');
      emptyGitFolder = { '.git/HEAD': this.read('.git/HEAD'), '.git/config': this.read('.git/config') };
    }
    for (const folder of ['objects', 'refs']) mkdirSync(this.path(`.git/${folder}`), { recursive: true });
    this.write(emptyGitFolder);
  }

  /** The absolute path of a file in the repository, or in the home folder if `name` starts with `~/`. */
  path(name) {
    return name.startsWith('~/') ? join(this.home, name.slice(2)) : join(this.root, name);
  }

  write(files) {
    for (const [name, content] of Object.entries(files)) {
      mkdirSync(dirname(this.path(name)), { recursive: true });
      writeFileSync(this.path(name), content);
    }
  }

  read(name) {
    return readFileSync(this.path(name), 'utf8');
  }

  /** The text of every file outside .git, by path. */
  snapshot() {
    return filesIn(this.root);
  }

  git(...args) {
    const identity = ['-c', 'user.name=test', '-c', 'user.email=test@example.test', '-c', 'core.safecrlf=false'];
    return execFileSync('git', [...identity, ...args], {
      cwd: this.root,
      env: this.env,
      encoding: 'utf8',
      stdio: 'pipe',
    }).trim();
  }

  commit() {
    this.git('add', '-A');
    this.git('commit', '-q', '--allow-empty', '-m', 'step');
    return this.git('rev-parse', 'HEAD');
  }

  /** Merges a branch, and returns the files that have conflicts. */
  merge(branch) {
    try {
      this.git('merge', '-q', branch);
      return [];
    } catch (error) {
      const conflicted = this.git('diff', '--name-only', '--diff-filter=U');
      if (conflicted === '') throw error;
      return conflicted.split('\n');
    }
  }

  run(command, args, { cwd = '.', env, ...options } = {}) {
    return run(command, args, { cwd: this.path(cwd), env: { ...this.env, ...env }, ...options });
  }

  /** Like `run`, and throws with the output unless the program exits 0. */
  async succeed(command, args, options) {
    const result = await this.run(command, args, options);
    if (result.code !== 0) throw new Error(`${command} ${args.join(' ')} exited ${result.code}\n${result.output}`);
    return result;
  }

  pinner(...args) {
    return this.run(process.execPath, [PINNER, ...args]);
  }

  remove() {
    rmSync(this.folder, { recursive: true, force: true });
  }
}

/** The files of a folder under fixtures/, by path. */
export const fixture = (name) => filesIn(join(CHECKOUT, 'fixtures', name));
