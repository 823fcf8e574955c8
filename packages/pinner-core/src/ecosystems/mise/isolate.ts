// Builds a minimal mise configuration for one tool. A repository's own configuration can run commands, so mise never
// gets that file.
import { stringify } from 'smol-toml';
import { resolveError } from '../../model/error';
import type { MiseTool } from '../../model/ports/mise';
import type { ToolRequest } from './config';

const INSTALL_OPTIONS = ['postinstall', 'install_env', 'depends', 'os'];
/** The template placeholders that are safe in a download URL. Any other template could call `exec`. */
const PLACEHOLDER = /\{\{ *(?:version|(?:os|arch|os_family)\((?:[\w =,-]|\\"|')*\)) *\}\}/g;
const NAME = /^[\w@][\w@:/.+-]*$/;

const isSafeOption = (option: [string, unknown]): boolean =>
  !INSTALL_OPTIONS.includes(option[0]) && !/\{[{%#]/.test(JSON.stringify(option).replace(PLACEHOLDER, ''));

export function toIsolatedTool({ name, backend, options, hasPlugin }: ToolRequest, version = 'latest'): MiseTool {
  const lockHint = 'run `mise lock`, so that mise.lock gives the version';
  if (!NAME.test(name) || !NAME.test(backend ?? name)) throw resolveError("this is not a tool's name", 'correct it');
  if ('api_url' in options)
    throw resolveError('mise would send your token to the api_url that this file names', lockHint);
  const tools = { [name]: { version, ...Object.fromEntries(Object.entries(options).filter(isSafeOption)) } };
  const isPlugin = hasPlugin === true || /^(asdf|vfox):/.test(backend ?? name);
  return {
    name,
    config: stringify({ tools, ...(backend !== undefined && { tool_alias: { [name]: backend } }) }),
    plugin: isPlugin ? name.replace(/[^A-Za-z\d]+/g, '-').toLowerCase() : undefined,
  };
}
