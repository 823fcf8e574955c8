import type { GeneratorCallback, Tree } from '@nx/devkit';
import { PLUGIN, type PluginOptions, withDefaults } from '../plugin/options';
import { bootstrap } from './bootstrap';
import { readNxJson, updateNxJson } from './nx-devkit';
import { addStacks } from './stacks';

interface InitOptions extends PluginOptions {
  readonly stacks?: boolean;
  readonly all?: boolean;
  readonly baseline?: boolean;
}

/** Adds the plugin to nx.json. If it is already there, only the given options are changed. */
function register(tree: Tree, given: PluginOptions): void {
  const nxJson = readNxJson(tree) ?? {};
  const plugins = nxJson.plugins ?? [];
  const index = plugins.findIndex((entry) => (typeof entry === 'string' ? entry : entry.plugin) === PLUGIN);
  const entry = plugins[index];
  if (entry !== undefined && Object.keys(given).length === 0) return;
  const { pinTargetName, checkTargetName } = withDefaults(given);
  const before = typeof entry === 'object' ? entry : { plugin: PLUGIN, options: { pinTargetName, checkTargetName } };
  const after = { ...before, options: { ...(before.options as PluginOptions | undefined), ...given } };
  if (JSON.stringify(after) === JSON.stringify(entry)) return;
  if (!tree.exists('nx.json')) tree.write('nx.json', '{}\n');
  updateNxJson(tree, { ...nxJson, plugins: entry === undefined ? [...plugins, after] : plugins.with(index, after) });
}

export async function initGenerator(tree: Tree, options: InitOptions): Promise<GeneratorCallback | undefined> {
  const { pinTargetName, checkTargetName, workspaceProjectName, edges } = options;
  const given = Object.entries({ pinTargetName, checkTargetName, workspaceProjectName, edges });
  register(tree, Object.fromEntries(given.filter(([, value]) => value !== undefined)));
  const { stacks, all, baseline } = options;
  return bootstrap(tree, { newProjects: stacks ? await addStacks(tree) : [], all, baseline });
}
