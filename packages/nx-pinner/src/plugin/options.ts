export const PLUGIN = 'nx-pinner';

/** The plugin's options in nx.json. */
export interface PluginOptions {
  /** The default is `pin`. */
  readonly pinTargetName?: string;
  /** The default is `pin-check`. */
  readonly checkTargetName?: string;
  /** The project for files that are in no other, unless the root is a project. The default is `workspace-pins`. */
  readonly workspaceProjectName?: string;
  /** False keeps local modules, charts and bases out of the project graph. They are still inputs of the check. */
  readonly edges?: boolean;
}

export const withDefaults = (options: PluginOptions | undefined): Required<PluginOptions> => ({
  pinTargetName: options?.pinTargetName ?? 'pin',
  checkTargetName: options?.checkTargetName ?? 'pin-check',
  workspaceProjectName: options?.workspaceProjectName ?? 'workspace-pins',
  edges: options?.edges ?? true,
});
