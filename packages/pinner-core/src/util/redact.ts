/** Masks the credentials in a URL's user part or query. All output and all locks go through this function. */
export function redact(text: string): string {
  return (
    text
      .replace(/(?<=:\/\/)[^\s/?#"':]*:[^\s/?#"]*@(?!sha\d+:)/g, '***@')
      // A password may hold a slash that nobody escaped. It then differs from a port by its letters, or by the host after it.
      .replace(/(?<=:\/\/)[^\s/?#"':@]{2,}:(?!\d+[/?#])[^\s"@]*@(?!sha\d+:)/g, '***@')
      .replace(/(?<=:\/\/)[\w-]{2,}:[^\s"@]*@(?=[\w-]+(?:\.[\w-]+)*\.[a-z]{2,}[/:])/gi, '***@')
      .replace(/(?<=https?:\/\/)[^\s/?#"']+@/gi, '***@')
      .replace(
        /([?&][\w.-]*(?:token|secret|password|signature|credential|sshkey|sig|key(?:_id)?)=)[^\s&#"']+/gi,
        '$1***',
      )
  );
}
