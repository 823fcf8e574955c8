export { createDependencies } from './plugin/dependencies';
export { postTasksExecution, preTasksExecution } from './plugin/hooks';
export { createNodes, createNodes as createNodesV2 } from './plugin/nodes';
export type { PluginOptions } from './plugin/options';
