// Rules out, without a parser, the files and documents that cannot hold the Kubernetes objects that an ecosystem reads.
import type { Files } from '../../model/files';
import type { SourceFile, Span } from '../../model/text';
import { findDocumentSpans } from '../../syntax/yaml/documents';
import { ancestry, folderOf, joinPath, nameOf } from '../../util/paths';

const TOP_LEVEL_KIND = /^kind:[ \t]+["']?(\w+)["']?[ \t]*(?:#.*)?\r?$/m;

/** Whether a file is under the `templates/` folder of a Helm chart. */
export function isChartTemplate(files: Files, path: string): boolean {
  return (
    path.includes('templates/') &&
    ancestry(folderOf(path)).some(
      (folder) => nameOf(folder) === 'templates' && files.read(joinPath(folderOf(folder), 'Chart.yaml')) !== undefined,
    )
  );
}

/** Matches some kinds of Kubernetes object, listed by API group: `new KindFilter({ batch: ['Job', 'CronJob'] })`. */
export class KindFilter {
  private readonly names: readonly string[];
  private readonly anyKind: RegExp;
  private readonly anyGroup: RegExp;

  constructor(private readonly byGroup: Readonly<Record<string, readonly string[]>>) {
    this.names = Object.values(byGroup).flat();
    const groups = Object.keys(byGroup).map((group) => group.replaceAll('.', '\\.'));
    const beforeValue = `["']?[ \\t]*:\\s*(?:[&!]\\S{0,80}\\s+){0,2}["']?`;
    // Also match a YAML alias (`kind: *name`), which may stand for any kind.
    this.anyKind = new RegExp(`\\bkind${beforeValue}(?:(?:${this.names.join('|')})(?:List)?\\b|\\*\\w)`);
    this.anyGroup = new RegExp(`\\bapiVersion${beforeValue}(?:${groups.join('|')})/`);
  }

  has(group: string, kind: string): boolean {
    return Object.hasOwn(this.byGroup, group) && this.byGroup[group]?.includes(kind) === true;
  }

  hasKind(kind: string): boolean {
    return this.names.includes(kind);
  }

  mentionsGroup(text: string): boolean {
    return this.anyGroup.test(text);
  }

  /**
   * The documents that may hold a matching object. Skips those of another kind, such as a CRD, that only mention one.
   */
  findCandidates({ text }: SourceFile): Span[] {
    if (!this.anyKind.test(text)) return [];
    return findDocumentSpans(text).filter(({ start, end }) => {
      const document = text.slice(start, end);
      const kind = TOP_LEVEL_KIND.exec(document)?.[1];
      return kind === undefined || kind.endsWith('List') ? this.anyKind.test(document) : this.hasKind(kind);
    });
  }

  /** For `Ecosystem.mayHaveReferences`. A chart's templates are not manifests. */
  mayMatch(file: SourceFile, files: Files): boolean {
    return this.findCandidates(file).length > 0 && !isChartTemplate(files, file.path);
  }
}
