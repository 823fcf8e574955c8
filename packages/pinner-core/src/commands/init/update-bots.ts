// Finds the settings of Renovate and Dependabot.
import { unlessBroken } from '../../model/error';
import { jsonAt, parseJson } from '../../syntax/json';
import type { Workspace } from '../../workspace/workspace';

const BOT_SETTINGS = [
  /^(?:\.github\/|\.gitlab\/|\.forgejo\/|\.gitea\/)?renovate\.json[5c]?$/,
  /^\.renovaterc(?:\.json[5c]?)?$/,
  /^\.(?:github|azuredevops)\/dependabot\.ya?ml$/,
];

/** The file that configures an update bot, even if `ignore` lists it. */
export function findBotSettings({ listed, files }: Workspace): string | undefined {
  const isInManifest = (): unknown => {
    const manifest = files.read('package.json');
    return manifest && jsonAt(parseJson(manifest), 'renovate');
  };
  const own = listed.find((path) => BOT_SETTINGS.some((pattern) => pattern.test(path)));
  return own ?? (unlessBroken(isInManifest) ? 'package.json' : undefined);
}
