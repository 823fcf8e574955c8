import type { Config, Exemption } from '../model/config';
import { createFinding } from '../model/finding';
import { siteId } from '../model/located';
import type { Reference } from '../model/reference';
import { matchesName } from '../model/reference-name';
import type { Finding } from '../model/report';
import type { SourceFile } from '../model/text';
import { readIgnoreComment } from '../syntax/ignore-comment';
import { pathsMatcher } from '../util/glob';
import type { Settings } from '../workspace/config';

export const hasExpired = ({ expires }: Exemption, today: string): boolean => expires !== undefined && expires < today;

function covers(exemption: Exemption, ecosystem: string, reference: Reference): boolean {
  if ((exemption.ecosystem ?? ecosystem) !== ecosystem || !matchesName(reference, exemption.name)) return false;
  const globs = [exemption.path ?? '**'].flat();
  return pathsMatcher(globs[0]?.startsWith('!') ? ['**', ...globs] : globs, { below: true })(reference.path);
}

/** The `[[allow_floating]]` rules that name a reference, whatever its state, and whether or not they have expired. */
export const listCoveringRules = (ecosystem: string, reference: Reference, config: Config): Exemption[] =>
  config.allow_floating.filter((each) => covers(each, ecosystem, reference));

/** The reason why the user exempts a reference from pinning; undefined if it is not exempt. */
export function findExemption(
  reference: Reference,
  file: SourceFile,
  coveringRules: readonly Exemption[],
  today: string,
): string | undefined {
  const offsets = [reference.span.start, ...(reference.ignoreCommentOffsets ?? [])];
  const inline = offsets.map((offset) => readIgnoreComment(file, offset)).find(Boolean);
  if (inline) return inline;
  const rule = coveringRules.find((each) => !hasExpired(each, today));
  if (!rule) return undefined;
  return `allow_floating${rule.expires ? ` until ${rule.expires}` : ''}${rule.reason ? `: ${rule.reason}` : ''}`;
}

export function findExpiredExemptions(settings: Settings, today: string): Finding[] {
  const exemptions = settings.config.allow_floating;
  return exemptions.flatMap((exemption, index) => {
    if (!hasExpired(exemption, today)) return [];
    const { ecosystem, name, expires } = exemption;
    const place = settings.placeOfKey('allow_floating', index, 'expires');
    const sameName = exemptions.filter((other) => other.ecosystem === ecosystem && other.name === name);
    const id = siteId(ecosystem ?? '*', place.path, name, sameName.indexOf(exemption) + 1);
    return createFinding(
      { id, ecosystem, name, place },
      {
        kind: 'expired',
        setting: 'allow_floating',
        message: `the exemption for ${name} expired on ${expires}`,
        hint: 'remove it and run `pinner pin`, or give `expires` a later date',
      },
    );
  });
}
