// Values files outside any chart that no release names. A script or a pipeline may pass one to any chart.
import { withoutDigest } from '../../../targets/image-name';
import { once } from '../../../util/collections';
import { ancestry, folderOf, joinPath } from '../../../util/paths';
import { CHART, VALUES } from '../files';
import type { Releases } from '../releases/releases';
import { nodeAt, type Values } from './document';
import { readValuesFile } from './files';
import type { DigestHolder } from './inheritance';

const PATTERNS = ['**/*values*.yaml', '**/*values*.yml', '**/values/**/*.yaml', '**/values/**/*.yml'];

export class UnclaimedFiles {
  private readonly outsideCharts = once(() => {
    const { view } = this.releases;
    const charts = new Set(view.glob([`**/${CHART}`], { ignored: true }).map(folderOf));
    return view
      .glob(PATTERNS)
      .filter((path) => !ancestry(folderOf(path)).some((folder) => charts.has(folder)))
      .flatMap((path) => readValuesFile(view, path));
  });

  constructor(private readonly releases: Releases) {}

  /** Why a digest key of a chart's defaults must stay empty, if such a file seems to override the image. */
  findConflict(holder: DigestHolder): string | undefined {
    const { image, key } = holder;
    const { values, path } = image.mapContext;
    if (key === image.tagKey || image.chart === undefined || values !== this.releases.charts.readDefaults(image.chart))
      return undefined;
    const found = this.outsideCharts().find((each) => seemsToOverride(each, holder) && !this.isNamed(each));
    const advice = `set \`${[...path, key].join('.')}\` there, even if only to ""`;
    return found && `${found.file.path} may override this image, and would then inherit its digest; ${advice}`;
  }

  private isNamed({ file: { path } }: Values): boolean {
    const all = this.releases.inWholeWorkspace();
    return [path, joinPath(folderOf(path), VALUES)].some((each) => all.findNaming(each).length > 0);
  }
}

/** Values that name another repository are taken to be another chart's, unless this chart has all their keys. */
function seemsToOverride({ root }: Values, { image, key }: DigestHolder): boolean {
  const { values, path, mergedValue } = image.mapContext;
  const map = nodeAt(root, path);
  const changes = (part: string): boolean => {
    const text = map?.text(part);
    return text !== undefined && withoutDigest(text) !== mergedValue(part);
  };
  if (map?.entry(key)) return false;
  return changes(image.layout.repository)
    ? root.entries.every((entry) => values.root.entry(entry.key.value))
    : changes(image.tagKey);
}
