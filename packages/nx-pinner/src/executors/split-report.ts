import type { ChangeReport, ProjectReport, Report } from 'pinner-core';
import { findNearest } from '../folders';
import type { Task } from './batch';

interface HasPath {
  readonly path?: string;
}

/** Splits the report of one pinner run among the tasks that it ran for. */
export class ReportSplitter {
  private readonly taskIndexByFolder: ReadonlyMap<string, number>;

  constructor(private readonly tasks: readonly Task[]) {
    this.taskIndexByFolder = new Map(
      tasks.flatMap(({ folders = [] }, index) => folders.map((folder) => [folder, index])),
    );
  }

  /** Returns each task's items, in task order. An item that is in no task's folders goes to the first task. */
  split<T>(items: readonly T[], pathOf: (item: T) => string | undefined): T[][] {
    const itemsByTask = this.tasks.map((): T[] => []);
    for (const item of items) {
      const path = pathOf(item);
      itemsByTask[(path === undefined ? undefined : findNearest(this.taskIndexByFolder, path)) ?? 0]?.push(item);
    }
    return itemsByTask;
  }

  splitByPath<T extends HasPath>(items: readonly T[]): T[][] {
    return this.split(items, ({ path }) => path);
  }

  splitProjectReports(reports: readonly ProjectReport[]): ProjectReport[][] {
    return this.split(reports, ({ project }) => project);
  }

  splitReport(report: Report): Report[] {
    const [findings, warnings] = [this.splitByPath(report.findings), this.splitByPath(report.warnings)];
    return this.splitByPath(report.references).map((references, index) => ({
      references,
      findings: findings[index] ?? [],
      warnings: warnings[index] ?? [],
      ...(index === 0 && report.notChecked && { notChecked: report.notChecked }),
    }));
  }

  splitChangeReport(report: ChangeReport): ChangeReport[] {
    const [rewrites, changes] = [this.splitByPath(report.rewrites), this.splitByPath(report.changes)];
    const proofs = report.proofs && this.splitByPath(report.proofs);
    const held = report.held && this.splitByPath(report.held);
    const [lockChanges, repairs] = [this.splitByPath(report.lockChanges ?? []), this.splitByPath(report.repairs ?? [])];
    return this.splitReport(report).map((taskReport, index) => ({
      ...taskReport,
      rewrites: rewrites[index] ?? [],
      changes: changes[index] ?? [],
      lockChanges: lockChanges[index],
      repairs: repairs[index],
      keptGoing: report.keptGoing,
      held: held?.[index],
      waves: report.waves,
      ...(proofs && { proofs: proofs[index] }),
    }));
  }
}
