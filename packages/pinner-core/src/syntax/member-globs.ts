import { asArray, asString, dig } from '../util/collections';
import { globMatcher, type Matcher } from '../util/glob';

/** The `workspaces` of a parsed package.json, in either of its two forms. */
export const workspacesField = (manifest: unknown): unknown[] =>
  asArray(dig(manifest, 'workspaces', 'packages') ?? dig(manifest, 'workspaces'));

/** The member globs of a package manager's workspace, relative to its root. A glob that starts with `!` excludes. */
export class MemberGlobs {
  readonly included: readonly string[];
  readonly has: Matcher;

  constructor(written: readonly unknown[]) {
    const globs = written.flatMap(
      (glob) =>
        asString(glob)
          ?.replace(/^(!?)\.\//, '$1')
          .replace(/(?<!\/)\/+$/, '') ?? [],
    );
    this.included = globs.filter((glob) => !glob.startsWith('!'));
    const isIncluded = globMatcher(this.included);
    const isExcluded = globMatcher(globs.filter((glob) => glob.startsWith('!')).map((glob) => glob.slice(1)));
    this.has = (folder) => isIncluded(folder) && !isExcluded(folder);
  }
}
