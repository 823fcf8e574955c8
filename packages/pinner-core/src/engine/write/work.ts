// The part of the workspace that one `pin` writes, and the part that `--keep-going` leaves because it failed.
import { PinnerError, type Problem } from '../../model/error';
import { createFinding, referenceFinding } from '../../model/finding';
import { folderKey, isPinnable, type LocatedDefect, type LocatedReference } from '../../model/located';
import { type Reference, siteKey } from '../../model/reference';
import type { Finding } from '../../model/report';
import type { Violation } from '../../policy/rules';
import { unique } from '../../util/collections';
import { ancestry, isWithin } from '../../util/paths';
import { policyFindings } from '../enforce';
import { changesPin, type Decision } from '../resolve/decision';

type Cause = Pick<Problem, 'message' | 'hint'>;

/** A wrong flag, variable or setting is no failure of one reference, and ends the run. */
const isAboutRun = ({ code }: Problem): boolean => code === 'usage' || code === 'config';

const isDefect = (site: LocatedReference | LocatedDefect): site is LocatedDefect => !('reference' in site);

const siteName = (site: LocatedReference | LocatedDefect): string => (isDefect(site) ? site : site.reference).name;

const listLimiting = (located: LocatedReference): readonly Reference[] =>
  (isPinnable(located) && located.target.listLimitingReferences?.()) || [];

const dependsOn = (name: string, path: string): Cause => ({
  message: `it can be pinned only together with ${name} in ${path}, which failed`,
});

/** A problem may have been passed on from another reference, or lie in another file. */
function toCause(site: LocatedReference | LocatedDefect, problem: Problem): Cause {
  const { name = siteName(site), path = site.place.path, message, hint } = problem;
  if (name !== siteName(site)) return dependsOn(name, path);
  return { message: path === site.place.path ? message : `${path}: ${message}`, hint };
}

/** The defects to repair: the selected ones, and those in a folder that the run edits, since its edits count on them. */
export function selectDefects(
  defects: readonly LocatedDefect[],
  decisions: readonly Decision[],
  isSelected: (defect: LocatedDefect) => boolean,
): LocatedDefect[] {
  const edited = new Set(decisions.filter(changesPin).map(({ located }) => folderKey(located)));
  return defects.filter((defect) => isSelected(defect) || edited.has(folderKey(defect)));
}

export class Work {
  /** One for each reference or defect that is left as it is. */
  readonly findings: Finding[] = [];
  private readonly left = new Set<string>();

  constructor(
    private readonly references: readonly LocatedReference[],
    private readonly allDecisions: readonly Decision[],
    private readonly allDefects: readonly LocatedDefect[],
    private readonly isUpdate: boolean,
  ) {}

  get decisions(): Decision[] {
    return this.allDecisions.filter(({ located }) => !this.left.has(located.id));
  }

  get defects(): LocatedDefect[] {
    return this.allDefects.filter(({ id }) => !this.left.has(id));
  }

  /** Leaves a reference, if it has problems. */
  fail(located: LocatedReference, problems: readonly Problem[]): void {
    if (problems.length === 0) return;
    if (problems.some(isAboutRun)) throw new PinnerError(problems);
    const causes = problems.map((problem) => toCause(located, problem));
    const message = unique(causes.map((cause) => cause.message)).join('; ');
    this.leave(located, { message, hint: causes[0]?.hint });
  }

  /** Leaves the references that break policy. */
  refuse(violations: readonly Violation[]): void {
    this.findings.push(...policyFindings({ violations }));
    for (const { siteId } of violations) this.left.add(siteId);
  }

  /** Leaves each change that depends on a reference that is left. */
  leaveDependents(): void {
    for (let size = 0; size !== this.left.size;) {
      size = this.left.size;
      const failed = this.references.filter(({ id }) => this.left.has(id));
      const failedBySite = new Map(failed.map((each) => [siteKey(each.reference), each]));
      const limitedBySite = new Map(failed.flatMap((each) => listLimiting(each).map((by) => [siteKey(by), each])));
      for (const { located, evidence } of this.decisions.filter(changesPin)) {
        const { pinnedOnlyWith = [], pin } = located.reference;
        // A native lock's version is installed today, whatever the other references say.
        const limiting = evidence === 'native_lock' ? [] : listLimiting(located);
        const needed = [...pinnedOnlyWith.map(({ reference }) => reference), ...limiting];
        const other =
          needed.map((each) => failedBySite.get(siteKey(each))).find(Boolean) ??
          // A pin that moves may need the failed one to move with it, as a module needs a newer provider.
          (pin && limitedBySite.get(siteKey(located.reference)));
        if (other) this.leave(located, dependsOn(siteName(other), other.place.path));
      }
    }
  }

  /** Leaves what may have caused the problems of a draft. Returns false if none of the work can have caused them. */
  blame(problems: readonly Problem[]): boolean {
    if (problems.some(isAboutRun)) return false;
    const suspects = problems.map((problem) => ({ problem, sites: this.findSuspects(problem) }));
    for (const { problem, sites } of suspects) {
      for (const site of sites.filter(({ id }) => !this.left.has(id))) {
        if (isDefect(site)) this.failDefect(site, problem);
        else this.fail(site, [siteName(site) === problem.name ? problem : { ...problem, name: undefined }]);
      }
    }
    return suspects.some(({ sites }) => sites.length > 0);
  }

  /** The tool refuses the defect's folder, so no edit there can be proved. */
  private failDefect(defect: LocatedDefect, problem: Problem): void {
    const { message, hint } = toCause(defect, { ...problem, name: undefined });
    const cause = message === defect.message ? message : `${defect.message}; ${message}`;
    this.findings.push(createFinding(defect, { kind: 'drift', message: cause, hint }));
    this.left.add(defect.id);
    for (const { located } of this.decisions.filter(changesPin)) {
      if (folderKey(located) === folderKey(defect)) this.leave(located, dependsOn(defect.name, defect.path));
    }
  }

  /** The sites nearest to the problem: the one that it names, or else the changes in its file or in a folder above. */
  private findSuspects(problem: Problem): (LocatedReference | LocatedDefect)[] {
    const { ecosystem, name, path = '.', line, message } = problem;
    const ofEcosystem = <T extends LocatedReference | LocatedDefect>(sites: T[]): T[] =>
      sites.filter((site) => (ecosystem ?? site.ecosystem) === site.ecosystem);
    const defects = ofEcosystem(this.defects);
    const named = ofEcosystem(this.decisions.map(({ located }) => located)).filter(
      ({ place, reference }) => place.path === path && reference.name === name,
    );
    const changes = [...ofEcosystem(this.decisions.filter(changesPin).map(({ located }) => located)), ...defects];
    return (
      [
        defects.filter((defect) => defect.path === path && defect.message === message),
        named.filter(({ place }) => place.line === line),
        named,
        ...ancestry(path).map((folder) => changes.filter(({ place }) => isWithin(folder, place.path))),
      ].find((sites) => sites.length > 0) ?? []
    );
  }

  private leave(located: LocatedReference, cause: Cause): void {
    const isPinned = isPinnable(located) && located.reference.pin !== undefined;
    const kind = isPinned ? (this.isUpdate ? 'outdated' : 'drift') : 'floating';
    this.findings.push(referenceFinding(located, { kind, ...cause }));
    this.left.add(located.id);
  }
}
