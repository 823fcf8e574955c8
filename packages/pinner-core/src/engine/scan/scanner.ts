import { ECOSYSTEMS } from '../../ecosystems';
import { type Ecosystem, isEnabled } from '../../model/ecosystem';
import type { LocatedReference } from '../../model/located';
import { groupBy, remember } from '../../util/collections';
import type { Workspace } from '../../workspace/workspace';
import { applyBaselines } from './baseline';
import { EcosystemScan, type ReferrerScope, type ScanRequest, type WillLock } from './ecosystem-scan';
import { Extraction } from './extraction';
import { searchForImages } from './other-images';
import { byPlace, emptyScan, type Scan, withoutFiles } from './result';

/** Finds the references of some ecosystems in one workspace. It parses each file once, however many scans read it. */
export class Scanner {
  private readonly extractions: readonly Extraction[];
  /** Those of the ecosystems that are on, but that this run leaves out. */
  private readonly unselected: readonly Extraction[];

  constructor(
    private readonly workspace: Workspace,
    readonly ecosystems: readonly Ecosystem[],
    readonly today: string,
    /** By ecosystem, the scanned files with other images that were dropped, since the scan left that ecosystem out. */
    private readonly filesWithDroppedImages = new Map<string, Set<string>>(),
  ) {
    this.extractions = ecosystems.map((ecosystem) => new Extraction(ecosystem, workspace));
    this.unselected = ECOSYSTEMS.filter((each) => isEnabled(workspace.config, each) && !this.selects(each.name)).map(
      (ecosystem) => new Extraction(ecosystem, workspace),
    );
  }

  selects(ecosystem: string): boolean {
    return this.ecosystems.some(({ name }) => name === ecosystem);
  }

  narrowTo(ecosystem: Ecosystem): Scanner {
    return new Scanner(this.workspace, [ecosystem], this.today, this.filesWithDroppedImages);
  }

  hasDroppedImages(ecosystem: string, path: string): boolean {
    return this.filesWithDroppedImages.get(ecosystem)?.has(path) ?? false;
  }

  /** A file that cannot be read becomes one of the scan's problems, and the others are still scanned. */
  async scan(paths: readonly string[], referrers: ReferrerScope, willLock?: WillLock): Promise<Scan> {
    const scan = emptyScan();
    const request = { workspace: this.workspace, today: this.today, paths, referrers, willLock };
    const parts = this.extractions.map((extraction) => new EcosystemScan(extraction, request, scan));
    for (const part of parts) await part.run();
    const selected = this.ecosystems.map(({ name }) => name);
    const others = await searchForImages(request, scan, selected, () => this.scanUnselected(request, scan));
    for (const { ecosystem, reference } of others.filter((each) => !this.selects(each.ecosystem)))
      remember(this.filesWithDroppedImages, ecosystem, () => new Set<string>()).add(reference.path);
    const byEcosystem = groupBy(others, ({ ecosystem }) => ecosystem);
    for (const part of parts)
      await part.addSkipped((byEcosystem.get(part.ecosystem) ?? []).map((each) => each.reference));
    scan.references.sort((a, b) => byPlace(a.place, b.place));
    return applyBaselines(request, withoutFiles(scan, this.workspace.checkout.absent));
  }

  /** Their problems are dropped, since the run does not report on them. */
  private async scanUnselected(request: ScanRequest, { reads }: Scan): Promise<LocatedReference[]> {
    const scan = { ...emptyScan(), reads };
    for (const extraction of this.unselected) await new EcosystemScan(extraction, request, scan).run();
    return scan.references;
  }
}
