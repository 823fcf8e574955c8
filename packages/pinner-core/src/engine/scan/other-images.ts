// The last step of a scan: the images that no reader has listed.
import { OTHER_IMAGES } from '../../ecosystems';
import { PinnerError } from '../../model/error';
import type { OtherImage } from '../../model/image-search';
import type { LocatedReference } from '../../model/located';
import type { SourceFile } from '../../model/text';
import { groupBy } from '../../util/collections';
import { RecordingFiles } from '../../workspace/files';
import type { ScanRequest } from './ecosystem-scan';
import { fileMatcher } from './extraction';
import type { Scan } from './result';

const matchesPatterns = fileMatcher(OTHER_IMAGES.patterns);

export const isSearchedForImages = (path: string): boolean => matchesPatterns(path) && OTHER_IMAGES.isSearched(path);

/** A file that cannot be read may be none of pinner's business, so it is a warning, not an error. */
function tryRead(files: RecordingFiles, path: string, scan: Scan): SourceFile[] {
  try {
    const file = files.read(path);
    return file ? [file] : [];
  } catch (error) {
    if (!(error instanceof PinnerError)) throw error;
    scan.warnings.push({ path, message: `not read: ${error.problems[0]?.message}` });
    return [];
  }
}

/**
 * Searches the files that may have an image of the `selected` ecosystems. Some images there may belong to another one.
 * `scanUnselected` returns what the other enabled ecosystems list, so that narrowing a run does not turn their images
 * into other images.
 */
export async function searchForImages(
  { workspace, paths }: ScanRequest,
  scan: Scan,
  selected: readonly string[],
  scanUnselected: () => Promise<readonly LocatedReference[]>,
): Promise<OtherImage[]> {
  if (!OTHER_IMAGES.ecosystems.some((name) => selected.includes(name))) return [];
  const files = new RecordingFiles(workspace.files, scan.reads);
  const candidates = paths
    .filter(isSearchedForImages)
    .flatMap((path) => tryRead(files, path, scan))
    .filter((file) => OTHER_IMAGES.mayHaveImages(file, selected));
  if (candidates.length === 0) return [];
  const find = await OTHER_IMAGES.load();
  const search = (located: readonly LocatedReference[]): OtherImage[] => {
    const listed = groupBy(
      located.map(({ reference }) => reference),
      ({ path }) => path,
    );
    return candidates.flatMap((file) => find(file, listed.get(file.path) ?? [], files));
  };
  const found = search(scan.references);
  const unselected = found.some(({ ecosystem }) => selected.includes(ecosystem)) ? await scanUnselected() : [];
  return unselected.length > 0 ? search([...scan.references, ...unselected]) : found;
}
