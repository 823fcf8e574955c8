// A repository's pip and npm settings can send any environment variable to any host. When a base commit is given, such
// a setting is used only if that commit has it too, so that a pull request cannot redirect credentials.
import type { Commit } from '../host/commit';
import { PinnerError } from '../model/error';
import { once, remember } from '../util/collections';

export interface Setting {
  /** The setting's name in an error. It never contains a variable's value. */
  readonly subject: string;
  /** Git pathspecs of the files that can contain the setting. In these, `*` also matches `/`. */
  readonly files: readonly string[];
  /** A substring to search the base commit for. `matches` then confirms each file that has it. */
  readonly text: string;
  matches(fileText: string): boolean;
}

/** Throws unless the setting may use the environment's secrets. */
export type AssertSettingInBase = (setting: Setting) => void;

export function createBaseSettingCheck(base: Commit | undefined): AssertSettingInBase {
  const textsBySearch = new Map<string, (() => string)[]>();
  return (setting) => {
    const { subject, files, text } = setting;
    if (!base) return;
    const texts = remember(textsBySearch, [text, ...files].join('\0'), () =>
      base.grep(text, files).map((path) => once(() => base.text(path).replace(/^\ufeff/, ''))),
    );
    if (texts.some((read) => setting.matches(read()))) return;
    throw new PinnerError({
      code: 'config',
      message: `${subject} could send a secret from the environment, and the base "${base.ref}" does not have it`,
      hint: 'if you trust it, run without --base and PINNER_BASE, or merge that setting first',
    });
  };
}
