// Applies `[sources]` and `[[allow_floating]]` to what a pin pulls in.
import type { Config, Exemption } from '../model/config';
import { type Chain, type Contents, listChains, showChain } from '../model/contents';
import type { LocatedReference } from '../model/located';
import { skip } from '../model/reference';
import { groupBy } from '../util/collections';
import { listCoveringRules } from './exemptions';
import { referenceViolation, type Rules, type Violation } from './rules';
import { checkAllowList } from './sources';

/** One violation for each list that refuses something behind the pin. */
export function checkNestedSources(rules: Rules, located: LocatedReference, contents: Contents): Violation[] {
  const refused = listChains(contents).flatMap((chain) => {
    const refusal = checkAllowList(rules, chain.use);
    return refusal ? { chain, ...refusal } : [];
  });
  return [...groupBy(refused, ({ setting }) => setting).values()].flatMap(([first, ...others]) => {
    if (!first) return [];
    const more = others.length > 0 ? ` (and ${others.length} more: \`pinner explain\` lists the recorded ones)` : '';
    const message = `it pulls in ${showChain(first.chain)}: ${first.message}${more}`;
    const hint = `take a release that does not, or add that source to ${first.setting}`;
    return referenceViolation(located, { setting: first.setting, message, hint });
  });
}

/** The `[[allow_floating]]` rules that name a nested source. Their `path` is that of the pin. */
export function listNestedExemptions(
  { ecosystem, reference }: LocatedReference,
  { use }: Chain,
  config: Config,
): Exemption[] {
  const { path, span } = reference;
  const nested = { name: use.names[0] ?? use.name, path, span, written: use.requested, source: use };
  return listCoveringRules(ecosystem, skip(nested, 'unpinnable', ''), config);
}
