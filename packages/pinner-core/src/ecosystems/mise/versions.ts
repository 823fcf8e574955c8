// mise's versions follow no standard. A request is a version, a prefix of one, or an alias.

const withoutV = (text: string): string => text.replace(/^v(?=\d)/i, '');

/** Whether text could be a full version. Only a lookup shows if `1.7` is one, or is a prefix of `1.7.1`. */
export const mayBeFullVersion = (text: string): boolean =>
  /^[A-Za-z\d][\w.+-]{0,200}$/.test(text) && /\d\.\d|\d{3}/.test(text) && !/\.x$/.test(text);

export const isFullVersion = (text: string): boolean =>
  mayBeFullVersion(text) && /\d\.\d+\.\d|\d{4}-\d\d-\d\d/.test(text);

export function matchesRequest(version: string, request: string): boolean {
  if (request.startsWith('sub-') || !/\d/.test(request)) return true;
  const [full, prefix] = [withoutV(version), withoutV(request.replace(/^prefix:/, ''))];
  return full.startsWith(prefix) && /^$|^[.+-]/.test(full.slice(prefix.length));
}

/** The prefix that a `sub-` request asks for: `3.12.4` minus `0.1` is `3.11`. */
export function subtractVersion(version: string, amount: string): string {
  const numbers = withoutV(version).split('.');
  return amount
    .split('.')
    .map((part, index) => parseInt(numbers[index] ?? '0', 10) - Number(part))
    .join('.');
}
