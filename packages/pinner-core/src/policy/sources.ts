import type { FoundSource } from '../model/found';
import type { Source } from '../model/reference';
import type { Finding } from '../model/report';
import { nameOfSetting, type Rules } from './rules';

const LOCAL = /^\.\.?(\/|$)/;

/** Not a file glob: `.` and `..` are ordinary segments here, and only `*` and `**` are special. */
function toExpression(pattern: string): RegExp {
  const parts = pattern.split(/(\/\*\*$|\*\*\/|\*\*|\*)/).map((part) => {
    const wildcard = { '/**': '(/.*)?', '**/': '(.*/)?', '**': '.*', '*': '[^/]*' }[part];
    return wildcard ?? part.replace(/[^\w/]/g, '\\$&');
  });
  return new RegExp(`^${parts.join('')}$`, 'i');
}

export function matchesSource(patterns: readonly string[], { names }: Source): boolean {
  // `trusted/../other` must not pass as `trusted/**`.
  const plain = names.filter((name) => LOCAL.test(name) || !/(^|\/)(\.|%2e){2}(\/|$)/i.test(name));
  return patterns.some((pattern) => plain.some((name) => toExpression(pattern).test(name)));
}

/** The sources that `[sources]` refuses. */
export function refusedSources(rules: Rules, uses: readonly FoundSource[]): Finding[] {
  return uses.flatMap(({ ecosystem, name, place, source }): Finding[] => {
    const patterns = rules.settings.config.sources[source.kind];
    if (!patterns || matchesSource(patterns, source)) return [];
    const setting = `sources.${source.kind}`;
    const [address] = source.names;
    const words =
      address === undefined
        ? {
            message: `its source cannot be known, and ${nameOfSetting(rules, setting)} is set`,
            hint: 'write the source out in full',
          }
        : {
            message: `${address} is not allowed by ${nameOfSetting(rules, setting)}`,
            hint: `use an allowed source, or add this one to ${setting}${rules.base === undefined ? '' : ' in a change of its own'}`,
          };
    return [{ kind: 'policy', ecosystem, name, setting, ...words, ...place }];
  });
}
