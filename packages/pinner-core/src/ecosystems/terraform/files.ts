import type { SourceFile } from '../../model/text';
import { folderOf, nameOf } from '../../util/paths';

export { CONFIGURATION_FILES, CONFIGURATION_PATH, isConfigurationFile, isOverride } from '../shared/terraform-files';

export const NATIVE_LOCK = '.terraform.lock.hcl';

export const isTofu = (path: string): boolean => /\.tofu(\.json)?$/.test(path);

/** The file that OpenTofu reads in place of this one, if it exists. */
export const toTofuPath = (path: string): string => path.replace(/\.tf(?=(\.json)?$)/, '.tofu');

/** In the order in which Terragrunt looks for them. */
export const UNIT_FILES = ['terragrunt.hcl.json', 'terragrunt.hcl'];

export const TERRAGRUNT_STACK = 'terragrunt.stack.hcl';

export const isTerragruntUnit = (path: string): boolean => UNIT_FILES.includes(nameOf(path));

export const isTerragruntStack = (path: string): boolean => nameOf(path) === TERRAGRUNT_STACK;

/** Terragrunt includes files of any name, so this is every .hcl file that is not Terraform's own. */
export const isTerragruntFile = (path: string): boolean =>
  /\.hcl(\.json)?$/.test(path) && !/\.(lock|(tf|tofu)test|tf(component|stack|deploy))\.hcl$/.test(path);

/** Whether a file has a source or generates one. Any other .hcl file matters only if a unit reads it. */
export const hasTerragruntSource = ({ path, text }: SourceFile): boolean =>
  nameOf(path).startsWith('terragrunt.') || /^(terraform[ \t]*\{|generate[ \t]*["=])/m.test(text);

export const TEST_FILES = ['*.tftest.hcl', '*.tofutest.hcl', '*.tftest.json', '*.tofutest.json'];

export const TEST_FOLDER = 'tests';

export const isTestFile = (path: string): boolean => /\.(tf|tofu)test\.(hcl|json)$/.test(path);

/** The files of Terraform Stacks. `.tfstack` is the earlier name of `.tfcomponent`. */
export const STACK_FILES = ['tfcomponent', 'tfstack', 'tfdeploy'].flatMap((kind) => [
  `*.${kind}.hcl`,
  `*.${kind}.json`,
]);

export const isStackFile = (path: string): boolean => /\.tf(component|stack|deploy)\.(hcl|json)$/.test(path);

/** The folder of the module that a file belongs to. The file's local sources are relative to it. */
export function toModuleFolder(path: string): string {
  const folder = folderOf(path);
  return isTestFile(path) && nameOf(folder) === TEST_FOLDER ? folderOf(folder) : folder;
}

export const selectTerraformFiles = (files: readonly SourceFile[]): SourceFile[] =>
  files.filter(({ path }) => !isTofu(path));

/** OpenTofu reads a .tofu file in place of the .tf file of that name. */
export const selectTofuFiles = (files: readonly SourceFile[]): SourceFile[] =>
  files.filter(({ path }) => isTofu(path) || !files.some((other) => other.path === toTofuPath(path)));
