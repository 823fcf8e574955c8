/** Masks the credentials in a URL's user part or query. All output and all locks go through this function. */
export function redact(text: string): string {
  return text
    .replace(/(?<=:\/\/)[^\s/?#"':]*:[^\s/?#"]*@/g, '***@')
    .replace(/(?<=https?:\/\/)[^\s/?#"']+@/gi, '***@')
    .replace(
      /([?&][\w.-]*(?:token|secret|password|signature|credential|sshkey|sig|key(?:_id)?)=)[^\s&#"']+/gi,
      '$1***',
    );
}
