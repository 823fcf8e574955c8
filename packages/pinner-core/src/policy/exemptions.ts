import type { Config, Exemption } from '../model/config';
import type { Reference } from '../model/reference';
import type { Finding } from '../model/report';
import type { SourceFile } from '../model/text';
import { globMatcher, pathsMatcher } from '../util/glob';
import { lineEnd, lineStart } from '../syntax/lines';
import type { Settings } from '../workspace/config';

const TRAILING = /(?:#|\/\/)[ \t]*pinner:ignore(?:[ \t]+(.*))?$/;
const ALONE = new RegExp(`^[ \\t]*${TRAILING.source}`);

const hasExpired = ({ expires }: Exemption, today: string): boolean => expires !== undefined && expires < today;

function inlineReason({ text }: SourceFile, offset: number): string | undefined {
  const start = lineStart(text, offset);
  const above = start === 0 ? '' : text.slice(lineStart(text, start - 1), lineEnd(text, start - 1));
  const match = TRAILING.exec(text.slice(start, lineEnd(text, offset))) ?? ALONE.exec(above);
  return match ? `pinner:ignore ${match[1] ?? ''}`.trim() : undefined;
}

function covers(exemption: Exemption, ecosystem: string, { name, aliases = [], path }: Reference): boolean {
  // A lone `*` means every name, also one with a slash in it.
  const matches = globMatcher([exemption.name.toLowerCase()]);
  const named = exemption.name === '*' || [name, ...aliases].some((each) => matches(each.toLowerCase()));
  const { path: glob = '**' } = exemption;
  const placed = pathsMatcher(glob.startsWith('!') ? ['**', glob] : [glob], { below: true })(path);
  return exemption.ecosystem === ecosystem && named && placed;
}

/** Why the user exempts a reference from pinning, if they do. */
export function findExemption(
  ecosystem: string,
  reference: Reference,
  file: SourceFile,
  config: Config,
  today: string,
): string | undefined {
  const offsets = [reference.offset, ...(reference.ignoreCommentOffsets ?? [])];
  const inline = offsets.map((offset) => inlineReason(file, offset)).find(Boolean);
  if (inline) return inline;
  const rule = config.allow_floating.find((each) => !hasExpired(each, today) && covers(each, ecosystem, reference));
  if (!rule) return undefined;
  return `allow_floating${rule.expires ? ` until ${rule.expires}` : ''}${rule.reason ? `: ${rule.reason}` : ''}`;
}

export function expiredExemptions(settings: Settings, today: string): Finding[] {
  return [...settings.config.allow_floating.entries()]
    .filter(([, exemption]) => hasExpired(exemption, today))
    .map(([index, { ecosystem, name, expires }]) => ({
      kind: 'expired',
      ecosystem,
      name,
      setting: 'allow_floating',
      message: `the exemption for ${name} expired on ${expires}`,
      hint: 'remove it and run `pinner pin`, or give `expires` a later date',
      ...settings.placeOfKey('allow_floating', index, 'expires'),
    }));
}
