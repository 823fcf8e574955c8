import type { Environment } from '../../host/environment';
import { remember } from '../../util/collections';
import { PinnerError, resolveError } from '../../model/error';
import type { LocatedReference } from '../../model/located';
import type { Pin, PinnableReference } from '../../model/reference';

export const resolveMapVariable = (ecosystem: string): string => `PINNER_${ecosystem.toUpperCase()}_RESOLVE_MAP`;

/** Names ignore case. Requests do not: two tags may differ in nothing else. */
const withLowerName = (key: string): string => key.replace(/^.[^@]*@/, (name) => name.toLowerCase());

/** A request may hold commas itself, as `>= 4.1, < 5` does, so a pair ends only at a comma that follows `=value`. */
function parseResolveMap(variable: string, text: string): Map<string, string> {
  const pairs = new Map<string, string>();
  let pending = '';
  for (const piece of text.split(',')) {
    pending = pending.trim() === '' ? piece : `${pending},${piece}`;
    const [, key, value] = /^(.*[^<>!~=])=([^=]+)$/s.exec(pending) ?? [];
    if (key === undefined || value === undefined || key.trim() === '') continue;
    pairs.set(key.trim(), value.trim());
    remember(pairs, withLowerName(key.trim()), () => value.trim());
    pending = '';
  }
  if (pending.trim() === '') return pairs;
  const message = `${variable} holds "${pending}", which is not name@requested=pinned`;
  throw new PinnerError({ code: 'usage', message, hint: 'separate the pairs with commas' });
}

/** The answers that the environment gives in place of a registry. */
export class ResolveMaps {
  private readonly maps = new Map<string, Map<string, string>>();

  constructor(private readonly env: Environment) {}

  answer({ ecosystem, reference }: LocatedReference<PinnableReference>, requested: string): Pin | undefined {
    const variable = resolveMapVariable(ecosystem);
    const map = remember(this.maps, ecosystem, () => parseResolveMap(variable, this.env[variable] ?? ''));
    const names = [reference.name, ...(reference.aliases ?? []), ...(reference.source?.names ?? [])];
    // An action's request is `owner/repo/folder@ref`, and its name `owner/repo`.
    const requests = requested === '' ? ['', '*', 'latest'] : [requested, requested.slice(requested.indexOf('@') + 1)];
    const keys = [...names.flatMap((name) => requests.map((request) => `${name}@${request}`)), requested];
    const value = [...keys, ...keys.map(withLowerName)].map((key) => map.get(key)).find(Boolean);
    if (value === undefined) return undefined;
    const pin = reference.target.parsePin(value, requested);
    if (pin && reference.target.satisfies(pin, requested)) return pin;
    throw resolveError(`${variable} gives ${value}, which is not an exact pin for this request`, 'mend that pair');
  }
}
