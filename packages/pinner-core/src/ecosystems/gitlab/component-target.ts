// A component's version is a git ref, or a range over the project's releases: `1`, `1.2` or `~latest`.
import type { GitRefs } from '../../model/ports/git';
import type { Target } from '../../model/target';
import { type GitSource, gitTarget } from '../../targets/git';
import { isCommit } from '../../targets/git-address';
import { mostExactTag } from '../../versioning/tag-family';

const LATEST = '~latest';
/** GitLab leaves prereleases out of every range. */
const RELEASE = /^v?(\d+\.\d+\.\d+)(?:\+[\w.-]+)?$/;

function isInRange(tag: string, range: string): boolean {
  const version = RELEASE.exec(tag)?.[1];
  return (
    version !== undefined && (range === LATEST || (/^\d+(\.\d+)?$/.test(range) && version.startsWith(`${range}.`)))
  );
}

/** The highest release in a range. As in GitLab, it wins over a tag or branch with the name of the range. */
function findRelease(range: string, { tags }: GitRefs): string | undefined {
  const inRange = [...tags.keys()].filter((tag) => isInRange(tag, range));
  const byVersion = new Map(inRange.map((tag) => [tag.replace(RELEASE, '$1'), tag]));
  return byVersion.get(mostExactTag(LATEST, [...byVersion.keys()]) ?? '');
}

export function componentTarget(source: GitSource): Target {
  const target = gitTarget({ ...source, toRemoteRef: (ref, refs) => findRelease(ref, refs) ?? ref });
  return {
    ...target,
    satisfies: (pin, requested) =>
      isInRange(pin.label ?? '', source.parseRef(requested) ?? '') || target.satisfies(pin, requested),
    async resolve(requested, context) {
      const ref = source.parseRef(requested) ?? '';
      const release = isCommit(ref)
        ? undefined
        : findRelease(ref, await (await context.lookups.git()).refs(source.url));
      return target.resolve(release === undefined ? requested : source.withRef(requested, release), context);
    },
  };
}
