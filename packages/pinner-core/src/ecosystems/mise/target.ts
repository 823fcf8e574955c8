import { resolveError } from '../../model/error';
import type { ResolveContext, Target } from '../../model/target';
import { asString, dig } from '../../util/collections';
import { eligibleVersions } from '../../versioning/releases';
import type { ToolRequest } from './config';
import { isolate } from './isolate';
import { matches, mayBeWhole, subtract } from './versions';

export function toolTarget(tool: ToolRequest): Target {
  const { name, backend } = tool;
  // rustup's `stable` is its latest release.
  const meaning = (request: string): string =>
    asString(dig(tool.versionAliases, request)) ?? (name === 'rust' && request === 'stable' ? 'latest' : request);

  async function find(request: string, context: ResolveContext): Promise<string | undefined> {
    const [, amount, base = ''] = /^sub-([\d.]+):([^:]+)$/.exec(request) ?? [];
    if (amount !== undefined) {
      const version = await find(meaning(base), context);
      return version && find(subtract(version, amount), context);
    }
    const query = request.replace(/^prefix:/, '');
    if (!/^\w[\w.+/-]*$/.test(query))
      throw resolveError(`${request} is not a version that mise can look up`, 'correct it');
    const mise = await context.lookups.mise();
    if (query === request) return mise.latest(isolate(tool), query);
    const versions = eligibleVersions(await mise.releases(isolate(tool)));
    return versions.findLast((version) => matches(version, query) && /^[\d.]*$/.test(version.slice(query.length)));
  }

  return {
    address: backend === undefined ? { tool: name } : { tool: name, backend },
    evidence: 'tool',
    parsePin: (value) => (mayBeWhole(value) ? { value } : undefined),
    satisfies: ({ value }, requested) => matches(value, meaning(requested)),
    async resolve(requested, context) {
      const value = await find(meaning(requested), context);
      // An exact request keeps its spelling, so that an update finds nothing to change.
      if (value !== undefined) return { value: requested === `v${value}` && mayBeWhole(value) ? requested : value };
      const newest = await find('latest', context);
      throw resolveError(
        `no version of ${name} matches ${requested}`,
        newest ? `the newest is ${newest}` : "check the tool's name",
      );
    },
    retarget(_, version) {
      if (mayBeWhole(version)) return version;
      throw resolveError(`${version} is not an exact version`, 'give --to a whole version');
    },
    newest: (_, context) => find('latest', context),
    async verify({ value }, _, context) {
      const found = await find(value, context);
      return found !== undefined && matches(value, found) ? undefined : `${name} no longer offers ${value}`;
    },
  };
}
