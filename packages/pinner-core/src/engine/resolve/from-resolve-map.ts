// `PINNER_<ECOSYSTEM>_RESOLVE_MAP`: pairs of `name@requested=pinned` that answer in place of a registry.
import type { Environment } from '../../host/environment';
import { PinnerError, resolveError } from '../../model/error';
import type { LocatedPinnable } from '../../model/located';
import type { Pin, Reference } from '../../model/reference';
import { listNames, matchesName } from '../../model/reference-name';
import { remember } from '../../util/collections';

export const resolveMapVariable = (ecosystem: string): string => `PINNER_${ecosystem.toUpperCase()}_RESOLVE_MAP`;

/** A request may hold commas itself, as `>= 4.1, < 5` does, so a pair ends only at a comma that follows `=value`. */
function parsePairs(variable: string, text: string): Map<string, string> {
  const pairs = new Map<string, string>();
  let pending = '';
  for (const piece of text.split(',')) {
    pending = pending.trim() === '' ? piece : `${pending},${piece}`;
    const [, key, value] = /^(.*[^<>!~=])=([^=]+)$/s.exec(pending) ?? [];
    if (key === undefined || value === undefined || key.trim() === '') continue;
    pairs.set(key.trim(), value.trim());
    pending = '';
  }
  if (pending.trim() === '') return pairs;
  const message = `${variable} holds "${pending}", which is not name@requested=pinned`;
  throw new PinnerError({ code: 'usage', message, hint: 'separate the pairs with commas' });
}

/** Names ignore case. Requests do not, since two tags may differ in nothing else. */
class ResolveMap {
  /** Both a name and a request may hold `@`, so a key is listed for each way to split it. */
  private readonly byRequest = new Map<string, { name: string; value: string }[]>();

  constructor(private readonly pairs: ReadonlyMap<string, string>) {
    for (const [key, value] of pairs) {
      for (const { index } of key.matchAll(/(?<!^)@/g)) {
        remember(this.byRequest, key.slice(index + 1), () => []).push({ name: key.slice(0, index), value });
      }
    }
  }

  /** A key that spells the name exactly wins over one in another case, and that one over a glob. */
  find(reference: Reference, requested: string): string | undefined {
    // An action's request is `owner/repo/folder@ref`, and a key may give just the ref.
    const at = requested.indexOf('@');
    const requests = requested === '' ? ['', '*', 'latest'] : [requested, requested.slice(at + 1)];
    const keys = [...listNames(reference).flatMap((name) => requests.map((each) => `${name}@${each}`)), requested];
    const exact = keys.map((key) => this.pairs.get(key)).find(Boolean);
    if (exact !== undefined) return exact;

    // A key may also be the whole request, whose part before the `@` is then the name.
    const named =
      at > 0 ? { ...reference, aliases: [...(reference.aliases ?? []), requested.slice(0, at)] } : reference;
    const matching = requests
      .flatMap((each) => this.byRequest.get(each) ?? [])
      .filter(({ name }) => matchesName(named, name));
    return (matching.find(({ name }) => !name.includes('*')) ?? matching[0])?.value;
  }
}

export class ResolveMaps {
  private readonly maps = new Map<string, ResolveMap>();

  constructor(private readonly env: Environment) {}

  answer({ ecosystem, reference, target }: LocatedPinnable, requested: string): Pin | undefined {
    const variable = resolveMapVariable(ecosystem);
    const map = remember(this.maps, ecosystem, () => new ResolveMap(parsePairs(variable, this.env[variable] ?? '')));
    const value = map.find(reference, requested);
    if (value === undefined) return undefined;
    const pin = target.parsePin(value, requested);
    if (pin && target.satisfies(pin, requested)) return pin;
    throw resolveError(`${variable} gives ${value}, which is not an exact pin for this request`, 'fix that pair');
  }
}
