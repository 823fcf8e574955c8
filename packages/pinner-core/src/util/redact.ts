/** Removes the credentials that a URL can carry, in its user part or its query. All output and every lock passes here. */
export function redact(text: string): string {
  return text
    .replace(/(?<=:\/\/)[^\s/?#"':]*:[^\s/?#"]*@/g, '***@')
    .replace(/(?<=https?:\/\/)[^\s/?#"']+@/gi, '***@')
    .replace(
      /([?&][\w.-]*(?:token|secret|password|signature|credential|sshkey|sig|key(?:_id)?)=)[^\s&#"']+/gi,
      '$1***',
    );
}
