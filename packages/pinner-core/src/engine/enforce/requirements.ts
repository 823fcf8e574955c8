// Turns `[[attest]]` rules into what the verifier takes, with their keys and trusted roots parsed.
import { createKeySigner, parsePublicKey, PUBLIC_KEY_KINDS } from '../../attestation/public-key';
import type { Signer } from '../../attestation/signer';
import type { Requirement } from '../../attestation/verify';
import type { AttestRule } from '../../model/config';
import { PinnerError } from '../../model/error';
import type { Source } from '../../model/reference';
import { type Rules, showSetting } from '../../policy/rules';
import { canAttest, findAttestRules } from '../../policy/sources';
import { remember } from '../../util/collections';

/** What the rules demand of a source. A rule that could never attest it is left out: `checkSignable` reports that. */
export type FindRequirements = (source: Source | undefined) => Requirement[];

const SIGNER_FILES = {
  key: { kind: PUBLIC_KEY_KINDS, example: 'a key such as the cosign.pub of `cosign generate-key-pair`' },
  trusted_root: {
    kind: 'a Sigstore trusted root with a certificate authority',
    example: 'a file such as the one that `cosign trusted-root create` writes',
  },
};

async function parseSigner(rules: Rules, rule: AttestRule, text: string): Promise<Signer | undefined> {
  const { key: path, identity = '', issuer = '' } = rule;
  if (path === undefined) {
    const { createKeylessSigner } = await import('../../attestation/keyless');
    return createKeylessSigner(showSetting(rules, `${identity} from ${issuer}`), { identity, issuer }, text);
  }
  const key = parsePublicKey(text);
  return key && createKeySigner(showSetting(rules, path), key);
}

async function loadSigner(rules: Rules, rule: AttestRule, index: number): Promise<Signer> {
  const text = rules.keys[index];
  const signer = text === undefined ? undefined : await parseSigner(rules, rule, text);
  if (signer) return signer;
  const setting = rule.key === undefined ? 'trusted_root' : 'key';
  const [path, { kind, example }] = [rule[setting], SIGNER_FILES[setting]];
  throw new PinnerError({
    code: 'config',
    message: text === undefined ? `the workspace has no file ${path}` : `${path} is not ${kind}`,
    hint: `give the path, from the workspace root, of ${example}`,
    ...rules.settings.placeOfKey('attest', index, setting),
  });
}

async function parseRules(rules: Rules): Promise<FindRequirements> {
  const byRule = new Map<AttestRule, Record<'module' | 'other', Requirement>>();
  for (const [index, rule] of rules.settings.config.attest.entries()) {
    const { builder, repository, ledger } = rule;
    const provenance = rule.provenance === false ? undefined : { builder, repository };
    const other = { signer: await loadSigner(rules, rule, index), provenance };
    byRule.set(rule, { module: { ...other, ledger }, other });
  }
  return (source) =>
    (source ? findAttestRules(rules, source).filter((rule) => canAttest(rule, source)) : []).flatMap(
      (rule) => byRule.get(rule)?.[source?.kind === 'modules' ? 'module' : 'other'] ?? [],
    );
}

const parsed = new WeakMap<Rules['settings'], Promise<FindRequirements>>();

/** Rejects if any rule's key or trusted root is missing or invalid, even an unused one. */
export const loadRequirements = (rules: Rules): Promise<FindRequirements> =>
  remember(parsed, rules.settings, () => parseRules(rules));
