/** One way to log in that a `WWW-Authenticate` header offers. The scheme and the parameters' names are in lower case. */
export interface Challenge {
  readonly scheme: string;
  readonly parameters: Map<string, string>;
}

/** A parameter with its quoted or bare value, or a word alone, which starts the next challenge (RFC 9110, 11.6.1). */
const PART = /([^\s,="]+)(?:\s*=\s*(?:"((?:[^"\\]|\\.)*)"|([^\s,]*)))?/g;

/** A header may offer several challenges. A token also serves anonymous clients, so Bearer wins. */
export function chooseChallenge(header: string): Challenge {
  const offered: Challenge[] = [];
  for (const [, word = '', quoted, bare] of header.matchAll(PART)) {
    const value = quoted?.replace(/\\(.)/g, '$1') ?? bare;
    if (value === undefined) offered.push({ scheme: word.toLowerCase(), parameters: new Map() });
    else offered.at(-1)?.parameters.set(word.toLowerCase(), value);
  }
  return offered.find(({ scheme }) => scheme === 'bearer') ?? { scheme: 'basic', parameters: new Map() };
}
