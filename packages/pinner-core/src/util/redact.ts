/**
 * A password with a slash that nobody escaped. Its letters tell it from a port, or else the host name after it does.
 * The mask keeps a slash, so that whoever parses the masked address finds the same host as in the real one.
 */
const PASSWORDS_WITH_SLASH = [
  /(?<=:\/\/[^\s/?#"':@]{2,}:)(?!\d*[/?#])[^\s"@/]*\/[^\s"@]*@(?!sha\d+:)/g,
  /(?<=(?:^|[\s"'(]|:\/\/)[\w-]{2,}:)(?![\w:+]*\/\/)[^\s"@/]*\/[^\s"@]*@(?=[\w-]+(?:\.[\w-]+)*\.[a-z]{2,}[/:])/gi,
  // After http, only a port can follow a host's colon. So any user name will do, and `?` or `#` may come first.
  /(?<=https?:\/\/[^\s/?#"':[]*:)(?!\d*[/?#])[^\s"@/?#]*[/?#][^\s"@]*@(?!sha\d+:)/gi,
];

export const hasPasswordWithSlash = (url: string): boolean =>
  PASSWORDS_WITH_SLASH.some((form) => url.search(form) >= 0);

/** Masks the credentials in a URL's user part or query. All output and all locks go through this function. */
export function redact(text: string): string {
  const masked = text.includes('@')
    ? PASSWORDS_WITH_SLASH.reduce((each, form) => each.replace(form, '***/***@'), text)
    : text;
  return masked
    .replace(/(?<=:\/\/)[^\s/?#"':]*:[^\s/?#"]*@(?!sha\d+:)/g, '***@')
    .replace(/(?<=https?:\/\/)[^\s/?#"']+@/gi, '***@')
    .replace(
      /([?&;](?:[\w.-]*(?:token|secret|password|passwd|signature|credentials?|sig|key(?:[_-]?id)?|jwt)|(?:[\w.-]*[_.-])?(?:pass|pwd|pat|sas|code|auth|authorization))=)[^\s&#"']+/gi,
      '$1***',
    );
}
