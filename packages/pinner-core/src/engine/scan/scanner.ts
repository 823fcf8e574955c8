import type { Ecosystem } from '../../model/ecosystem';
import type { Workspace } from '../../workspace/workspace';
import { EcosystemScan, type ReferrerScope, type WillLock } from './ecosystem-scan';
import { Extraction } from './extraction';
import { byPlace, emptyScan, type Scan } from './result';

/** Finds the references of some ecosystems in one workspace. It parses each file once, however many scans read it. */
export class Scanner {
  private readonly extractions: readonly Extraction[];

  constructor(
    private readonly workspace: Workspace,
    readonly ecosystems: readonly Ecosystem[],
    readonly today: string,
  ) {
    this.extractions = ecosystems.map((ecosystem) => new Extraction(ecosystem, workspace));
  }

  selects(ecosystem: string): boolean {
    return this.ecosystems.some(({ name }) => name === ecosystem);
  }

  /** A file that cannot be read becomes one of the scan's problems, and the others are still scanned. */
  async scan(paths: readonly string[], referrers: ReferrerScope, willLock?: WillLock): Promise<Scan> {
    const scan = emptyScan();
    const request = { workspace: this.workspace, today: this.today, paths, referrers, willLock };
    for (const extraction of this.extractions) await new EcosystemScan(extraction, request, scan).run();
    scan.references.sort((a, b) => byPlace(a.place, b.place));
    return scan;
  }
}
