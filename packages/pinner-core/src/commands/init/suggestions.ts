// What `init` tells the user about the tools around the repository.
import { CONFIG_FILE } from '../../host/root';
import { unlessBroken } from '../../model/error';
import { LOCK_FILE } from '../../workspace/projects';
import type { Workspace } from '../../workspace/workspace';
import { findBotSettings } from './update-bots';

/** A code host folds the diff of a file that is marked as generated. A baseline is left out, since it needs review. */
function suggestGeneratedAttribute({ files }: Workspace): string[] {
  const isMentioned = unlessBroken(() => files.read('.gitattributes'))?.text.includes(LOCK_FILE);
  const line = `${LOCK_FILE} linguist-generated gitlab-generated`;
  return isMentioned ? [] : [`To fold the locks in code review, add \`${line}\` to .gitattributes.`];
}

/** `init` sets `trust_exact` only in a new pinner.toml, since it relaxes a check that may be in force. */
function describeBot(before: Workspace, after: Workspace): string[] {
  const path = findBotSettings(after);
  if (path === undefined || before.config.pinning.trust_exact) return [];
  const advice = after.config.pinning.trust_exact
    ? `so ${CONFIG_FILE} sets \`trust_exact\`, which lets its commits pass`
    : `whose commits fail the check until you set \`trust_exact = true\` under [pinning] in ${CONFIG_FILE}`;
  return [`${path} configures an update bot, ${advice}.`];
}

/** `after` has the settings that `init` leaves. */
export const listSuggestions = (before: Workspace, after: Workspace): string[] => [
  ...describeBot(before, after),
  ...suggestGeneratedAttribute(after),
];
