import { resolveError } from '../../model/error';
import type { ResolveContext, Target } from '../../model/target';
import { chooseOldEnough } from '../../targets/old-enough';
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

  /** `best`, or else the newest plain version before it that matches the request and is old enough. */
  async function findOldEnough(
    best: string | undefined,
    request: string,
    context: ResolveContext,
  ): Promise<string | undefined> {
    if (best === undefined || !context.isOldEnough || (await context.isOldEnough({ value: best }))) return best;
    const releases = await (await context.lookups.mise()).releases(toIsolatedTool(tool));
    // Only mise knows which releases an alias such as `lts` stands for.
    const prefix = request === 'latest' || /^(prefix:)?v?\d/.test(request) ? request : (best.split('.')[0] ?? best);
    const earlier = releases
      .slice(
        0,
        Math.max(
          0,
          releases.findIndex(({ version }) => version === best),
        ),
      )
      .filter(({ version }) => /^v?[\d.]+$/.test(version) && matchesRequest(version, prefix));
    return chooseOldEnough(earlier, (left) => left.at(-1)?.version, context);
  }

  return {
    address: backend === undefined ? { tool: name } : { tool: name, backend },
    evidence: 'tool',
    parsePin: (value) => (mayBeFullVersion(value) ? { value } : undefined),
    satisfies: ({ value }, requested) => matchesRequest(value, expandAlias(requested)),
    async resolve(requested, context) {
      const best = await findVersion(expandAlias(requested), context);
      const value = (await findOldEnough(best, expandAlias(requested), context)) ?? best;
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
    newest: async (_, context) => findOldEnough(await findVersion('latest', context), 'latest', context),
    findDate: async ({ value }, { lookups }) => (await lookups.mise()).findDate(toIsolatedTool(tool), value),
    async verify({ value }, _, context) {
      const version = await findVersion(value, context);
      return version !== undefined && matchesRequest(value, version) ? undefined : `${name} no longer offers ${value}`;
    },
  };
}
