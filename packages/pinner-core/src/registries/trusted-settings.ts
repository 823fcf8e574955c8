// pip's and npm's settings in a repository can send any variable to any host. Under a base commit, a setting may do so
// only if that commit has it, so that a pull request cannot redirect credentials.
import type { Commit } from '../host/commit';
import { PinnerError } from '../model/error';
import { remember } from '../util/collections';

export interface Setting {
  /** What to call it in an error. It holds no value of a variable. */
  readonly subject: string;
  /** The names of the files that can hold it, in which `*` also matches folders. */
  readonly files: readonly string[];
  /** Text that a line with this setting has. */
  readonly text: string;
  isOn(line: string): boolean;
}

/** Throws unless the setting may use the environment's secrets. */
export type AssertSettingInBase = (setting: Setting) => void;

export function createBaseSettingCheck(base: Commit | undefined): AssertSettingInBase {
  const found = new Map<string, string[]>();
  return (setting) => {
    const { subject, files, text } = setting;
    if (!base) return;
    const lines = remember(found, [text, ...files].join('\0'), () => base.linesWith(text, files));
    if (lines.some((line) => setting.isOn(line))) return;
    throw new PinnerError({
      code: 'config',
      message: `${subject} could send a secret from the environment, and the base "${base.ref}" does not have it`,
      hint: 'if you trust it, run without --base and PINNER_BASE, or merge that setting first',
    });
  };
}
