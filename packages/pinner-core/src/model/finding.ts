import type { LocatedReference, SiteLocation } from './located';
import type { Finding } from './report';

/** What a finding says, without the site that it is about. */
export type FindingText = Pick<Finding, 'kind' | 'message' | 'hint' | 'setting' | 'fixable'>;

/** For a finding that a plain `pinner pin` fixes. */
export const FIXED_BY_PIN = { hint: 'run `pinner pin`', fixable: true } as const;

export type FindingSite = Omit<SiteLocation, 'ecosystem'> & Pick<Finding, 'ecosystem' | 'name'>;

/** A site has at most one finding for each kind or setting, so those and the site's id make the finding's id. */
export function createFinding({ id, ecosystem, name, place, readExcerpt }: FindingSite, text: FindingText): Finding {
  const excerpt = readExcerpt?.();
  return {
    id: `${text.setting ?? text.kind}/${id}`,
    ...text,
    fixable: text.fixable ?? false,
    ecosystem,
    name,
    ...place,
    ...(excerpt && { excerpt }),
  };
}

export const referenceFinding = (located: LocatedReference, text: FindingText): Finding =>
  createFinding({ ...located, name: located.reference.name }, text);
