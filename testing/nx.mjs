// A scratch repository that is an Nx workspace, with the checkout's nx and its built plugin.
import { mkdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { CHECKOUT, Scratch } from './workspace.mjs';

/** To test another version of Nx, set PINNER_TEST_NX to a folder that has it in `node_modules/nx`. */
const NX_HOME = process.env.PINNER_TEST_NX ?? CHECKOUT;

export const NX_ENV = {
  NX_DAEMON: 'false',
  NX_NO_CLOUD: 'true',
  NX_TUI: 'false',
  NX_SKIP_VSCODE_EXTENSION_INSTALL: 'true',
  DO_NOT_TRACK: '1',
};

const json = (value) => `${JSON.stringify(value, null, 2)}\n`;

export const nxJson = (more = {}) =>
  json({ analytics: false, neverConnectToCloud: true, plugins: ['nx-pinner'], ...more });

export const projectJson = (name, more = {}) => json({ name, ...more });

export class NxScratch extends Scratch {
  constructor(files = {}, env = {}) {
    const defaults = {
      'nx.json': nxJson(),
      'package.json': json({ name: 'repo', private: true }),
      '.gitignore': 'node_modules\n.nx\n',
    };
    super({ ...defaults, ...files }, { ...NX_ENV, ...env });
    this.link();
  }

  link(folder = '.') {
    mkdirSync(this.path(`${folder}/node_modules`), { recursive: true });
    symlinkSync(join(NX_HOME, 'node_modules/nx'), this.path(`${folder}/node_modules/nx`));
    symlinkSync(join(CHECKOUT, 'packages/nx-pinner'), this.path(`${folder}/node_modules/nx-pinner`));
  }

  get nxBin() {
    const folder = join(NX_HOME, 'node_modules/nx');
    return join(folder, JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8')).bin.nx);
  }

  /** Runs Nx. `line` holds its arguments, separated by spaces. */
  nx(line, options) {
    return this.run(process.execPath, [this.nxBin, ...line.split(' ')], options);
  }

  /** Like `nx`, and also returns each project's task outcome (`passed`, `cached` or `failed`) and task hash. */
  async tasks(line, options) {
    const record = this.path(`${options?.cwd ?? '.'}/.nx/cache/run.json`);
    this.write({ [`${options?.cwd ?? '.'}/.nx/cache/run.json`]: '{"tasks":[]}' });
    const result = await this.nx(line, options);
    const ran = JSON.parse(readFileSync(record, 'utf8')).tasks;
    const outcome = ({ status, cacheStatus }) =>
      status ? 'failed' : cacheStatus === 'cache-miss' ? 'passed' : 'cached';
    const byProject = (value) => Object.fromEntries(ran.map((task) => [task.projectName, value(task)]));
    return { ...result, tasks: byProject(outcome), hashes: byProject(({ hash }) => hash) };
  }

  async graph(options) {
    const { code, stdout, output } = await this.nx('graph --file=stdout', options);
    if (code !== 0) throw new Error(output);
    return JSON.parse(stdout).graph;
  }
}
