import { resolveError } from '../../model/error';
import type { ResolveContext, Target } from '../../model/target';
import { asString, dig } from '../../util/collections';
import { eligibleVersions } from '../../versioning/releases';
import type { ToolRequest } from './config';
import { toIsolatedTool } from './isolate';
import { matchesRequest, mayBeFullVersion, subtractVersion } from './versions';

export function toolTarget(tool: ToolRequest): Target {
  const { name, backend } = tool;
  // rustup's `stable` is its latest release.
  const expandAlias = (request: string): string =>
    asString(dig(tool.versionAliases, request)) ?? (name === 'rust' && request === 'stable' ? 'latest' : request);

  async function findVersion(request: string, context: ResolveContext): Promise<string | undefined> {
    const [, amount, base = ''] = /^sub-([\d.]+):([^:]+)$/.exec(request) ?? [];
    if (amount !== undefined) {
      const version = await findVersion(expandAlias(base), context);
      return version && findVersion(subtractVersion(version, amount), context);
    }
    const query = request.replace(/^prefix:/, '');
    if (!/^\w[\w.+/-]*$/.test(query))
      throw resolveError(`${request} is not a version that mise can look up`, 'correct it');
    const mise = await context.lookups.mise();
    if (query === request) return mise.latest(toIsolatedTool(tool), query);
    const versions = eligibleVersions(await mise.releases(toIsolatedTool(tool)));
    return versions.findLast(
      (version) => matchesRequest(version, query) && /^[\d.]*$/.test(version.slice(query.length)),
    );
  }

  return {
    address: backend === undefined ? { tool: name } : { tool: name, backend },
    evidence: 'tool',
    parsePin: (value) => (mayBeFullVersion(value) ? { value } : undefined),
    satisfies: ({ value }, requested) => matchesRequest(value, expandAlias(requested)),
    async resolve(requested, context) {
      const value = await findVersion(expandAlias(requested), context);
      // An exact request keeps its spelling, so that an update finds nothing to change.
      if (value !== undefined)
        return { value: requested === `v${value}` && mayBeFullVersion(value) ? requested : value };
      const newest = await findVersion('latest', context);
      throw resolveError(
        `no version of ${name} matches ${requested}`,
        newest ? `the newest is ${newest}` : "check the tool's name",
      );
    },
    retarget(_, version) {
      if (mayBeFullVersion(version)) return version;
      throw resolveError(`${version} is not an exact version`, 'give --to a whole version');
    },
    newest: (_, context) => findVersion('latest', context),
    async verify({ value }, _, context) {
      const version = await findVersion(value, context);
      return version !== undefined && matchesRequest(value, version) ? undefined : `${name} no longer offers ${value}`;
    },
  };
}
