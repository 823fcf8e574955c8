/** The folders of other tools that discovery never enters. */
export const FOLDERS_OF_TOOLS = ['node_modules', 'vendor', '.git', '.terraform', '.terragrunt-cache'];

export const isInSkippedFolder = (path: string): boolean =>
  path
    .split('/')
    .slice(0, -1)
    .some((name) => FOLDERS_OF_TOOLS.includes(name));
