import { readFileSync } from 'node:fs';
import { join, posix } from 'node:path';

function textOf(workspaceRoot: string, path: string): string {
  try {
    return readFileSync(join(workspaceRoot, path), 'utf8');
  } catch {
    return '';
  }
}

/** The top-level keys of a file that has `key` somewhere. Nx reports a file that does not parse. */
function peek(text: string, key: string): Record<string, unknown> | undefined {
  if (!text.includes(`"${key}"`)) return {};
  try {
    return { ...(JSON.parse(text) as object) };
  } catch {
    return undefined;
  }
}

/**
 * The file that makes one of pinner's projects an Nx project too, if there is one. In doubt there is none: targets at
 * a folder that Nx does not name would break every nx command, while a folder without them is checked by the task above.
 */
export function hostFile(
  workspaceRoot: string,
  seenByNx: ReadonlySet<string>,
  folder: string,
  isMember: boolean,
): string | undefined {
  const [project, manifest] = [posix.join(folder, 'project.json'), posix.join(folder, 'package.json')];
  if (seenByNx.has(project)) {
    const config = peek(textOf(workspaceRoot, project), 'root');
    return config && (config.root ?? folder) === folder ? project : undefined;
  }
  if (!seenByNx.has(manifest)) return undefined;
  if (folder === '.') return peek(textOf(workspaceRoot, manifest), 'nx')?.nx ? manifest : undefined;
  // Nx's wildcards pass over a folder whose name starts with a dot.
  return isMember && !/(^|\/)\./.test(folder) ? manifest : undefined;
}

/** Whether Nx knows the plugin as an external dependency. Naming one that it does not know fails every task. */
export function isLockedDependency(workspaceRoot: string, name: string): boolean {
  const { dependencies, devDependencies } = peek(textOf(workspaceRoot, 'package.json'), name) ?? {};
  const declared = [dependencies, devDependencies].some((list) => Object.hasOwn(list ?? {}, name));
  const installedWithin =
    __dirname.startsWith(workspaceRoot) && /[\\/]node_modules[\\/]/.test(__dirname.slice(workspaceRoot.length));
  const locks = ['package-lock.json', 'pnpm-lock.yaml', 'yarn.lock'];
  return declared && installedWithin && locks.some((lock) => textOf(workspaceRoot, lock).includes(name));
}
