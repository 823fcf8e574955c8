// Judges the releases that inherit a digest: whether they forbid a new one, and whether one that is there is wrong.
import type { Defect } from '../../../model/ecosystem';
import type { Site } from '../../../model/reference';
import { NO_SPAN } from '../../../model/text';
import type { Use } from '../releases/release';
import { isPrefix } from '../templates/words';
import type { Values } from './document';
import type { DigestHolder, InheritingRelease } from './inheritance';
import { findSite } from './site';
import type { ValueEdit } from './write';

export interface ValuesRepair {
  readonly kind: 'values';
  readonly resets: readonly ValueEdit[];
}

const showKey = ({ image, use }: InheritingRelease, key: string): string =>
  `\`${[...(use.above.length > 0 ? image.mapContext.path : []), key].join('.')}\``;

const showImage = ({ image }: InheritingRelease): string => image.evaluate().text || 'another image';

function suggestReset(heir: InheritingRelease, { key, image }: DigestHolder): string {
  return key === image.tagKey
    ? `set ${showKey(heir, key)} there too`
    : `set ${showKey(heir, key)} there, even if only to ""`;
}

const blame = ({ file }: Values, why: string, heir: InheritingRelease, holder: DigestHolder): string =>
  `${file.path} ${why}; ${suggestReset(heir, holder)}`;

function explainChange(heir: InheritingRelease, holder: DigestHolder, changed: Values): string {
  const where = heir.use.release.site?.path ?? changed.file.path;
  if (changed === holder.image.mapContext.values) {
    const other = heir.use.release.site ? `the release in ${where}` : 'another use of these values';
    return `${other} changes the image to ${showImage(heir)}, so no single digest fits; set the repository and the tag together`;
  }
  const why = 'changes the image and would inherit its digest, and pinner cannot edit those values';
  return blame(changed, why, heir, holder);
}

/** Why this release forbids a new digest under the holder's key, if it does. */
export function findConflict(heir: InheritingRelease, holder: DigestHolder): string | undefined {
  const { image, change, unknown, withSecondDigest, resets } = heir;
  if (resets.length > 0) return undefined;
  if (change) return explainChange(heir, holder, change.mapContext.values);
  if (withSecondDigest)
    return blame(withSecondDigest, 'has a digest for the image and would inherit a second', heir, holder);
  // Whoever overrides a tag that holds its digest replaces both.
  const isInTag = holder.key === holder.image.tagKey;
  if (unknown && !isInTag)
    return blame(unknown, 'gives the chart values that pinner cannot read, which may set the tag', heir, holder);
  const { chart } = heir.use.release;
  if (chart === holder.image.chart) return undefined;
  const obstacle = isInTag ? image.findTagObstacle() : image.findDigestObstacle(holder.key);
  return obstacle && `in the chart ${chart}, ${obstacle}; give that chart its own values for the image`;
}

/** Why the holder's key must keep its text, if a kustomization reads it in one of the releases. */
export function findInspection({ image, key }: DigestHolder, uses: readonly Use[]): string | undefined {
  const { values, path } = image.mapContext;
  const { site } =
    uses
      .map(({ release }) => release)
      // Kustomize sees only the values that are written in the release.
      .filter(({ witnesses }) => witnesses.includes(values.file.path))
      .find(({ inspected = [] }) => inspected.some((each) => isPrefix(each, [...path, key]))) ?? {};
  return site && `a patch or a replacement in ${site.path} tests, copies or cuts \`${key}\`; pin the image by hand`;
}

/** Where to report a release: at the key that changes the image, if that is in a scanned file. */
function findDefectSite(
  heir: InheritingRelease,
  holder: DigestHolder,
  isOwn: (path: string) => boolean,
): Site | undefined {
  const name = holder.image.evaluate().image?.name ?? holder.image.id;
  const [changed, pinned] = [heir.change, holder.image].map((image) =>
    image && !image.mapContext.values.access ? findSite(image) : undefined,
  );
  const fallback = heir.change && { path: heir.change.mapContext.values.file.path, span: NO_SPAN };
  const site = [changed, heir.use.release.site, fallback, pinned].find((each) => each && isOwn(each.path));
  return site && { name, path: site.path, span: site.span };
}

/** The defect of a release that renders a digest with another image than the one that it stands for. */
export function toDefect(
  heir: InheritingRelease,
  holder: DigestHolder,
  isOwn: (path: string) => boolean,
): Defect<ValuesRepair> | undefined {
  const { change, image, resets } = heir;
  const meant = holder.image;
  if (!change || !image.isKnownToDiffer(meant, holder.key)) return undefined;
  const site = findDefectSite(heir, holder, isOwn);
  const [changedIn, pinnedIn] = [change, meant].map(({ mapContext }) => mapContext.values.file.path);
  const isOverridden = change.mapContext.values !== meant.mapContext.values;
  const subject = isOverridden ? changedIn : (heir.use.release.site?.path ?? changedIn);
  return (
    site && {
      ...site,
      message: `${subject} changes the image, but keeps the digest that ${pinnedIn} has for ${meant.evaluate().text}`,
      hint: isOverridden
        ? `${changedIn} must override the digest: ${suggestReset(heir, holder)}`
        : `remove the digest from ${pinnedIn}, or set the repository and the tag together`,
      repair: resets.length > 0 ? { kind: 'values', resets } : undefined,
    }
  );
}
