import { readFileSync } from 'node:fs';
import { join, posix } from 'node:path';

function readTextOrEmpty(workspaceRoot: string, path: string): string {
  try {
    return readFileSync(join(workspaceRoot, path), 'utf8');
  } catch {
    return '';
  }
}

/**
 * Parses a JSON file only if its text mentions `key`, and otherwise returns `{}`. Returns undefined for invalid JSON,
 * which Nx reports itself.
 */
function parseIfMentions(text: string, key: string): Record<string, unknown> | undefined {
  if (!text.includes(`"${key}"`)) return {};
  try {
    return { ...(JSON.parse(text) as object) };
  } catch {
    return undefined;
  }
}

/**
 * The file that makes a pinner project an Nx project too, if there is one. When in doubt it returns undefined: targets
 * on a folder that Nx has no project name for would break every nx command, while a folder without targets is still
 * checked by the nearest project above.
 */
export function findProjectFile(
  workspaceRoot: string,
  seenByNx: ReadonlySet<string>,
  folder: string,
  isMember: boolean,
): string | undefined {
  const [project, manifest] = [posix.join(folder, 'project.json'), posix.join(folder, 'package.json')];
  if (seenByNx.has(project)) {
    const config = parseIfMentions(readTextOrEmpty(workspaceRoot, project), 'root');
    return config && (config.root ?? folder) === folder ? project : undefined;
  }
  if (!seenByNx.has(manifest)) return undefined;
  if (folder === '.') return parseIfMentions(readTextOrEmpty(workspaceRoot, manifest), 'nx')?.nx ? manifest : undefined;
  // Nx's wildcards skip folders whose names start with a dot.
  return isMember && !/(^|\/)\./.test(folder) ? manifest : undefined;
}

/** Whether Nx knows the package as an external dependency. Listing an unknown one as an input fails every task. */
export function isLockedDependency(workspaceRoot: string, name: string): boolean {
  const { dependencies, devDependencies } = parseIfMentions(readTextOrEmpty(workspaceRoot, 'package.json'), name) ?? {};
  const declared = [dependencies, devDependencies].some((list) => Object.hasOwn(list ?? {}, name));
  const installedWithin =
    __dirname.startsWith(workspaceRoot) && /[\\/]node_modules[\\/]/.test(__dirname.slice(workspaceRoot.length));
  const locks = ['package-lock.json', 'pnpm-lock.yaml', 'yarn.lock'];
  return declared && installedWithin && locks.some((lock) => readTextOrEmpty(workspaceRoot, lock).includes(name));
}
