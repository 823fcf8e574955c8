// The real tools that the e2e tests drive. scripts/install-tools.mjs puts them under .tools/.
import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { CHECKOUT } from '../../testing/workspace.mjs';

export const TOOLS = join(CHECKOUT, '.tools');

const FOLDERS = ['conda/bin', 'debian/usr/bin'].map((folder) => join(TOOLS, folder));

/** The tools come last, so that the Node that runs the tests stays first. */
export const TOOLS_PATH = [process.env.PATH, ...FOLDERS].join(delimiter);

/** The path of a tool: a name in the installed folders, or a path under .tools/. */
export function tool(name) {
  const found = [...FOLDERS, TOOLS].map((folder) => join(folder, name)).find((path) => existsSync(path));
  if (!found) throw new Error(`${name} is not installed: \`npm run test:real\` installs it into .tools/`);
  return found;
}
