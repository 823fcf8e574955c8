import { Disk } from '../../host/disk';
import { entryKey } from '../../lock/match';
import { readLock } from '../../lock/store';
import { compareText, once, unique } from '../../util/collections';
import type { Ecosystem, Linked, Notice, Reader, View } from '../../model/ecosystem';
import { type Problem, toProblems } from '../../model/error';
import type { LocatedReference, LocatedSource } from '../../model/located';
import type { Lock } from '../../model/lock';
import type { Reference, Site } from '../../model/reference';
import type { Warning } from '../../model/report';
import type { Place, SourceFile } from '../../model/text';
import { findExemption } from '../../policy/exemptions';
import { placeAt } from '../../syntax/lines';
import { RecordingFiles } from '../../workspace/files';
import type { Workspace } from '../../workspace/workspace';
import { Extraction } from './extraction';

/** What may point at the scanned files: anything in the workspace, or one project's files and its lock's witnesses. */
export type ReferrerScope = 'workspace' | { readonly project: string; readonly witnesses: Lock['witnesses'] };

/** A file of another project that decides something in `project`. */
export interface Witness {
  readonly ecosystem: string;
  readonly project: string;
  readonly path: string;
}

export interface Scan {
  readonly references: LocatedReference[];
  readonly sources: LocatedSource[];
  readonly notices: (Notice & { readonly ecosystem: string; readonly place: Place })[];
  readonly calls: NonNullable<Linked['calls']>[number][];
  readonly stacks: string[];
  readonly witnesses: Witness[];
  readonly problems: Problem[];
  readonly warnings: Warning[];
  /** Globs of all that the scan depends on. */
  readonly reads: Set<string>;
  /** True if an ecosystem asked what points at its files, so that a wider horizon could change the result. */
  usedReferrers: boolean;
}

export const byPlace = (a: Place, b: Place): number =>
  compareText(a.path, b.path) || a.line - b.line || a.column - b.column;

/** Extracts and links. A file that cannot be read becomes a problem, and the others are still scanned. */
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

  async scan(paths: readonly string[], referrers: ReferrerScope): Promise<Scan> {
    const lists = { references: [], sources: [], notices: [], calls: [], stacks: [], problems: [], warnings: [] };
    const scan: Scan = { ...lists, witnesses: [], reads: new Set(), usedReferrers: false };
    for (const extraction of this.extractions) await this.scanEcosystem(extraction, paths, referrers, scan);
    scan.references.sort((a, b) => byPlace(a.place, b.place));
    return scan;
  }

  private async scanEcosystem(
    extraction: Extraction,
    paths: readonly string[],
    referrers: ReferrerScope,
    scan: Scan,
  ): Promise<void> {
    const ecosystem = extraction.ecosystem.name;
    const attempt = <T>(action: () => T): T | undefined => {
      try {
        return action();
      } catch (error) {
        scan.problems.push(...toProblems(error, { ecosystem }));
        return undefined;
      }
    };
    const files = new RecordingFiles(this.workspace.files, scan.reads);
    const candidates = paths.filter(
      (path) =>
        extraction.matches(path) &&
        attempt(() => this.isThere(files.note(path), scan) && extraction.concerns(path, files)),
    );
    if (candidates.length === 0) return;

    const reader = await extraction.reader();
    const own = new Map<string, unknown>();
    for (const path of candidates) {
      const facts = attempt(() => extraction.facts(reader, path, files));
      if (facts !== undefined) own.set(path, facts);
    }
    const linked = attempt(() => reader.link(this.view(extraction, reader, paths, own, files, referrers, scan)));
    if (linked) attempt(() => this.collect(ecosystem, linked, scan));
  }

  private isThere(path: string, scan: Scan): boolean {
    if (this.workspace.files.tree.locate(path) !== undefined) return true;
    if (new Disk(this.workspace.location.root).isLink(path)) {
      scan.warnings.push({ path, message: 'not read: this symbolic link leads out of the workspace, or nowhere' });
    }
    return false;
  }

  private view(
    extraction: Extraction,
    reader: Reader,
    paths: readonly string[],
    own: ReadonlyMap<string, unknown>,
    files: RecordingFiles,
    referrers: ReferrerScope,
    scan: Scan,
  ): View<unknown> {
    const { projects } = this.workspace;
    const scanned = once(() => new Set(paths));
    return {
      config: this.workspace.config,
      own,
      withReferrers: once(() => {
        scan.usedReferrers = true;
        if (referrers === 'workspace') return extraction.wholeWorkspace(reader);
        const witnesses = (referrers.witnesses[extraction.ecosystem.name] ?? []).map((path) => files.note(path));
        const discovered = witnesses.filter((path) => this.workspace.has(path));
        return extraction.background(
          reader,
          unique([...this.workspace.pathsOf(referrers.project), ...discovered]).sort(),
          files,
        );
      }),
      facts: (path) => extraction.facts(reader, files.note(path), files),
      adopts: (path, includer) => scanned().has(path) && projects.of(path) === projects.of(includer),
      read: (path) => files.read(path),
      parse: (path, parser) => files.parse(path, parser),
      list: (folder, names) => files.list(folder, names),
      locate: (path) => files.locate(path),
      below: (folder) => files.below(folder),
      glob: (patterns, options) => files.glob(patterns, options),
    };
  }

  private collect(ecosystem: string, linked: Linked, scan: Scan): void {
    const placed = <T extends Site>(site: T): T & { ecosystem: string; place: Place } => {
      return { ...site, ecosystem, place: placeAt(this.fileOf(site), site.offset) };
    };
    const { projects } = this.workspace;
    const witness = ({ path: own, witnesses = [] }: Pick<Reference, 'path' | 'witnesses'>): void => {
      const project = projects.of(own);
      for (const path of witnesses)
        if (projects.of(path) !== project) scan.witnesses.push({ ecosystem, project, path });
    };
    const matters = ({ about }: Notice): boolean =>
      !about || (this.workspace.has(about.path) && this.exempted(ecosystem, about).state !== 'allowed');
    for (const original of linked.references) {
      const reference = this.exempted(ecosystem, this.confirmed(ecosystem, original));
      const { name, path, offset, source } = reference;
      const place = placeAt(this.fileOf(reference), offset);
      scan.references.push({ ecosystem, project: projects.of(path), place, reference });
      witness(reference);
      if (source) scan.sources.push({ ecosystem, name, path, offset, place, source });
    }
    for (const use of linked.sources ?? []) scan.sources.push(placed(use));
    for (const notice of linked.notices?.filter(matters) ?? []) scan.notices.push(placed(notice));
    for (const witnessed of linked.witnesses ?? []) witness(witnessed);
    for (const call of linked.calls ?? []) scan.calls.push(call);
    for (const stack of linked.stacks ?? []) scan.stacks.push(stack);
  }

  /** A presumed pin counts once the project's lock records it. */
  private confirmed(ecosystem: string, reference: Reference): Reference {
    if (reference.state !== 'pinnable' || !reference.presumed) return reference;
    const { presumed, path } = reference;
    const key = entryKey(ecosystem, reference);
    const { entries = [] } = readLock(this.workspace.files, this.workspace.projects.of(path)) ?? {};
    const isRecorded = entries.some(
      (entry) => entry.pinned === presumed.value && entryKey(entry.ecosystem, entry) === key,
    );
    return isRecorded ? { ...reference, pin: presumed } : reference;
  }

  /** An exemption leaves alone a reference that holds a pin: it is still locked, and still attested. */
  private exempted(ecosystem: string, reference: Reference): Reference {
    if (reference.state === 'allowed' || (reference.state === 'pinnable' && reference.pin)) return reference;
    const reason = findExemption(ecosystem, reference, this.fileOf(reference), this.workspace.config, this.today);
    if (reason === undefined) return reference;
    const { name, path, offset, written, source } = reference;
    return { state: 'allowed', reason, name, path, offset, written, source };
  }

  private fileOf({ path }: Site): SourceFile {
    return this.workspace.files.read(path) ?? { path, text: '' };
  }
}

/** What an error about a reference says of it. */
export const problemContext = ({ ecosystem, place, reference }: LocatedReference): Partial<Problem> => ({
  ecosystem,
  name: reference.name,
  requested: reference.written,
  ...place,
});

export function brokenReferences(references: readonly LocatedReference[]): Problem[] {
  return references.flatMap((found) =>
    found.reference.state === 'broken' ? [{ ...problemContext(found), ...found.reference.problem }] : [],
  );
}
