import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'jsonc-parser';
import pLimit from 'p-limit';
import type { Environment } from '../host/environment';
import { runProcess, withTemporaryFolder } from '../host/process';
import { resolveError } from '../model/error';
import { MISE_CONFIG, miseIsolationEnv, type MiseLookup, type MiseTool } from '../model/ports/mise';
import { type Release, type ReleaseDate, toReleaseDate } from '../model/release';
import { asArray, dig, remember } from '../util/collections';

const PROCESSES = 4;
const TIMEOUT_MS = 60_000;

export class MiseClient implements MiseLookup {
  private readonly limit = pLimit(PROCESSES);
  private readonly outputs = new Map<string, Promise<string[]>>();

  constructor(private readonly env: Environment) {}

  async latest(tool: MiseTool, query: string): Promise<string | undefined> {
    return (await this.runForTool(tool, ['latest', `${tool.name}@${query}`])).at(-1);
  }

  async releases(tool: MiseTool): Promise<Release[]> {
    return (await this.runForTool(tool, ['ls-remote', tool.name])).map((version) => ({ version }));
  }

  /** mise does not say who set a date, so it counts as the publisher's. */
  async findDate(tool: MiseTool, version: string): Promise<ReleaseDate | undefined> {
    const text = (await this.runForTool(tool, ['ls-remote', '--json', tool.name])).join(' ');
    const listed = asArray(parse(text)).find((each) => dig(each, 'version') === version.replace(/^v/, ''));
    return toReleaseDate(dig(listed, 'created_at'), 'publisher');
  }

  private async runForTool({ config, plugin }: MiseTool, args: readonly string[]): Promise<string[]> {
    if (plugin === undefined || (await this.runCached('', ['plugins', 'ls'])).includes(plugin))
      return this.runCached(config, args);
    throw resolveError(
      `the plugin ${plugin} is not installed, and pinner runs no code that a repository names`,
      'if you trust it, run `mise install` first',
    );
  }

  private runCached(config: string, args: readonly string[]): Promise<string[]> {
    return remember(this.outputs, [config, ...args].join('\0'), () =>
      this.limit(() => withTemporaryFolder((folder) => this.run(folder, config, args))),
    );
  }

  private async run(cwd: string, config: string, args: readonly string[]): Promise<string[]> {
    writeFileSync(join(cwd, MISE_CONFIG), config);
    const env = { ...this.env, ...miseIsolationEnv(cwd), NO_COLOR: '1' };
    const result = await runProcess('mise', args, { cwd, env, timeoutMs: TIMEOUT_MS });
    if (!result) {
      const hint = 'install mise (https://mise.jdx.dev), commit a mise.lock, or set PINNER_MISE_RESOLVE_MAP';
      throw resolveError('mise is needed to find this version, and is not installed', hint);
    }
    if (!result.ok) throw resolveError(`\`mise ${args.join(' ')}\` failed: ${result.stderr}`, "check the tool's name");
    return result.stdout.toString().split(/\s+/).filter(Boolean);
  }
}
