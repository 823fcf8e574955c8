import type { Files } from '../model/files';
import type { SourceFile } from '../model/text';
import { MemberGlobs, workspacesField } from '../syntax/member-globs';

async function readNpmPatterns(file: SourceFile | undefined): Promise<unknown[]> {
  if (!file?.text.includes('"workspaces"')) return [];
  let data: unknown;
  try {
    data = JSON.parse(file.text);
  } catch {
    (await import('../syntax/json')).parseJson(file); // Throws, with the location of the syntax error.
  }
  return workspacesField(data);
}

async function readPnpmPatterns(file: SourceFile | undefined): Promise<unknown[]> {
  if (!file) return [];
  const [root] = (await import('../syntax/yaml')).parseYaml(file);
  return root?.get('packages')?.items.map((item) => item.text()) ?? [];
}

/** The member globs of the package manager's workspace at the root, from package.json and pnpm-workspace.yaml. */
export async function readRootMembers(files: Files): Promise<MemberGlobs> {
  return new MemberGlobs([
    ...(await readNpmPatterns(files.read('package.json'))),
    ...(await readPnpmPatterns(files.read('pnpm-workspace.yaml'))),
  ]);
}
