import type * as Rules from '../util/ignore-rules';

/** `createIgnoreRules`, loaded on first use, because most runs ask git instead. */
export async function loadIgnoreRules(
  ...settings: Parameters<typeof Rules.createIgnoreRules>
): Promise<(path: string) => boolean> {
  return (await import('../util/ignore-rules')).createIgnoreRules(...settings);
}
