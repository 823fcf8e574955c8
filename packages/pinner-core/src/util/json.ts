/** Undefined if the content is not JSON. A byte order mark is ignored. */
export function tryParseJson(content: string | Uint8Array): unknown {
  try {
    return JSON.parse(new TextDecoder().decode(Buffer.from(content)));
  } catch {
    return undefined;
  }
}
