import type { ChangeReport, ProjectReport, Report } from 'pinner-core';
import { nearest } from '../folders';
import type { Task } from './batch';

interface Placed {
  readonly path?: string;
}

/** Deals out what one run reported to the tasks that it ran for. */
export class ReportSplitter {
  private readonly indexes: ReadonlyMap<string, number>;

  constructor(private readonly tasks: readonly Task[]) {
    this.indexes = new Map(tasks.flatMap(({ folders = [] }, index) => folders.map((folder) => [folder, index])));
  }

  /** Each task's items, in the order of the tasks. What lies in no task's folders goes to the first. */
  split<T>(items: readonly T[], pathOf: (item: T) => string | undefined): T[][] {
    const shares = this.tasks.map((): T[] => []);
    for (const item of items) {
      const path = pathOf(item);
      shares[(path === undefined ? undefined : nearest(this.indexes, path)) ?? 0]?.push(item);
    }
    return shares;
  }

  splitByPath<T extends Placed>(items: readonly T[]): T[][] {
    return this.split(items, ({ path }) => path);
  }

  splitProjectReports(verdicts: readonly ProjectReport[]): ProjectReport[][] {
    return this.split(verdicts, ({ project }) => project);
  }

  splitReport(report: Report): Report[] {
    const [findings, warnings] = [this.splitByPath(report.findings), this.splitByPath(report.warnings)];
    return this.splitByPath(report.references).map((references, index) => ({
      references,
      findings: findings[index] ?? [],
      warnings: warnings[index] ?? [],
    }));
  }

  splitChangeReport(report: ChangeReport): ChangeReport[] {
    const [rewrites, changes] = [this.splitByPath(report.rewrites), this.splitByPath(report.changes)];
    return this.splitReport(report).map((share, index) => ({
      ...share,
      rewrites: rewrites[index] ?? [],
      changes: changes[index] ?? [],
    }));
  }
}
