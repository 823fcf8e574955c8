import type { AttestRule, Config } from '../model/config';
import type { LocatedSource } from '../model/located';
import type { Source } from '../model/reference';
import type { Finding } from '../model/report';
import { matchesAddress } from '../util/hosts';
import { createViolation, type Rules, showSetting, type Violation } from './rules';

const LOCAL = /^\.\.?(\/|$)/;

/** The first of the patterns that allows a source. */
export function findAllowingPattern(patterns: readonly string[], { names }: Pick<Source, 'names'>): string | undefined {
  // `trusted/../other` must not pass as `trusted/**`.
  const plain = names.filter((name) => LOCAL.test(name) || !/(^|\/)(\.|%2e){2}(\/|$)/i.test(name));
  return patterns.find((pattern) => plain.some((name) => matchesAddress(pattern, name)));
}

/** A ledger records only modules, so its rule leaves alone a provider, an action or a base from the same address. */
const covers = ({ sources, ledger }: AttestRule, { kind, oci, names }: Source): boolean =>
  (ledger === undefined || kind === 'modules' || oci !== undefined) &&
  sources.some((pattern) => names.some((name) => matchesAddress(pattern, name)));

export const isCoveredByAttest = ({ attest }: Config, source: Source): boolean =>
  attest.some((rule) => covers(rule, source));

/** The `[[attest]]` rules that cover a source. */
export const findAttestRules = ({ settings }: Rules, source: Source): AttestRule[] =>
  settings.config.attest.filter((rule) => covers(rule, source));

/** Whether a rule has a place to find the source's signatures: an OCI registry, or its ledger. */
export const canAttest = ({ ledger }: AttestRule, { oci, module }: Source): boolean =>
  oci !== undefined || (ledger !== undefined && module !== undefined);

type Refusal = Pick<Finding, 'setting' | 'message' | 'hint'>;

export function checkAllowList(rules: Rules, source: Source): Refusal | undefined {
  const patterns = rules.settings.config.sources[source.kind];
  if (!patterns || findAllowingPattern(patterns, source) !== undefined) return undefined;
  const setting = `sources.${source.kind}`;
  const [address] = source.names;
  if (address === undefined) {
    const message = `its source cannot be known, and ${showSetting(rules, setting)} is set`;
    return { setting, message, hint: 'write the source out in full' };
  }
  const when = rules.base === undefined ? '' : ' in a change of its own';
  const hint = `use an allowed source, or add this one to ${setting}${when}`;
  return { setting, message: `${address} is not allowed by ${showSetting(rules, setting)}`, hint };
}

/** A source that its own list allows is trusted with the images that it names. */
function checkUnreadImages(rules: Rules, { kind, bringsImages }: Source): Refusal | undefined {
  const { sources } = rules.settings.config;
  if (!bringsImages || sources[kind] || !sources.images) return undefined;
  return {
    setting: 'sources.images',
    message: `the images that it names cannot be known, and ${showSetting(rules, 'sources.images')} is set`,
    hint: `copy it into the repository, or list it under sources.${kind}`,
  };
}

export function checkSignable(rules: Rules, source: Source): Refusal | undefined {
  if (findAttestRules(rules, source).every((rule) => canAttest(rule, source))) return undefined;
  return {
    setting: 'attest',
    message: `${source.names[0]} must be attested (${showSetting(rules, 'attest')}), and is not in an OCI registry`,
    hint: `${source.module ? "give that rule its publisher's `ledger`" : 'take it from an OCI registry'}, or narrow the rule's sources`,
  };
}

/** Refuses each source that `[sources]` does not allow, or that `[[attest]]` covers but that cannot be signed. */
export function checkSources(rules: Rules, sources: readonly LocatedSource[]): Violation[] {
  return sources.flatMap((site) =>
    [checkAllowList, checkUnreadImages, checkSignable].flatMap((check) => {
      const refusal = check(rules, site.source);
      return refusal ? [createViolation(site, refusal)] : [];
    }),
  );
}
