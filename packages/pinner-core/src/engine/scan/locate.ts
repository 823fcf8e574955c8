// Gives each site of one ecosystem its id, line and column.
import { unlessBroken } from '../../model/error';
import type { Files } from '../../model/files';
import { siteId, type SiteLocation } from '../../model/located';
import type { Site } from '../../model/reference';
import { excerptAt, placeAt } from '../../syntax/lines';

export class SiteLocator {
  /** By file and name, how many ids have been given out. */
  private readonly counts = new Map<string, number>();

  constructor(
    private readonly ecosystem: string,
    private readonly files: Files,
  ) {}

  /** The sites of each name are numbered in the order of their file, after those of earlier calls. */
  locate<T extends Site>(sites: readonly T[]): [site: T, location: SiteLocation][] {
    return sites
      .map((site, index) => ({ site, index }))
      .sort((a, b) => a.site.span.start - b.site.span.start)
      .map((each) => ({ ...each, location: this.nextLocation(each.site) }))
      .sort((a, b) => a.index - b.index)
      .map(({ site, location }) => [site, location]);
  }

  private nextLocation({ path, name, span, written }: Site & { readonly written?: string }): SiteLocation {
    const { ecosystem, files, counts } = this;
    const ordinal = (counts.get(`${path}\0${name}`) ?? 0) + 1;
    counts.set(`${path}\0${name}`, ordinal);
    const file = unlessBroken(() => files.read(path)) ?? { path, text: '' };
    const id = siteId(ecosystem, path, name, ordinal);
    return { id, ecosystem, place: placeAt(file, span.start), readExcerpt: () => excerptAt(file, span, written) };
  }
}
