import type { Files } from '../model/files';
import type { SourceFile } from '../model/text';
import { MemberGlobs, workspacesField } from '../syntax/member-globs';

async function npmPatterns(file: SourceFile | undefined): Promise<unknown[]> {
  if (!file?.text.includes('"workspaces"')) return [];
  let data: unknown;
  try {
    data = JSON.parse(file.text);
  } catch {
    (await import('../syntax/json')).parseJson(file); // Throws, with the place of the fault.
  }
  return workspacesField(data);
}

async function pnpmPatterns(file: SourceFile | undefined): Promise<unknown[]> {
  if (!file) return [];
  const [root] = (await import('../syntax/yaml')).parseYaml(file);
  return root?.get('packages')?.items.map((item) => item.text()) ?? [];
}

/** The members of the package manager's workspace at the root. */
export async function rootMembers(files: Files): Promise<MemberGlobs> {
  return new MemberGlobs([
    ...(await npmPatterns(files.read('package.json'))),
    ...(await pnpmPatterns(files.read('pnpm-workspace.yaml'))),
  ]);
}
