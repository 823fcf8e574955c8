import { join } from 'node:path';
import { type Environment, homeFolder } from './environment';

/** The folder in which Helm keeps repositories.yaml and registry/config.json. */
export function helmConfigHome(env: Environment): string {
  const platformDefault: Partial<Record<NodeJS.Platform, string>> = {
    darwin: join(homeFolder(env), 'Library/Preferences'),
    win32: env.APPDATA,
  };
  return (
    env.HELM_CONFIG_HOME ||
    join(env.XDG_CONFIG_HOME || (platformDefault[process.platform] ?? join(homeFolder(env), '.config')), 'helm')
  );
}
