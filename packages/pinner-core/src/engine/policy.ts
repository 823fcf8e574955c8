// Applies `[sources]` to a scan.
import { uniqueBy } from '../model/collections';
import type { Problem } from '../model/error';
import type { Finding } from '../model/report';
import { refusedSources } from '../policy/sources';
import { docketsOf } from './dockets';
import type { Scan } from './scanner';
import type { Session } from './session';

export interface Ruling {
  readonly findings: readonly Finding[];
  readonly problems: readonly Problem[];
}

/** What policy says of a scan of some projects, or of all in scope. It asks no host. */
export async function applyPolicy(
  session: Session,
  scan: Pick<Scan, 'references' | 'sources'>,
  projects?: Iterable<string>,
): Promise<Ruling> {
  const dockets = await docketsOf(session, scan, projects);
  const findings = dockets.flatMap(({ rules, sources }) => refusedSources(rules, sources));
  return {
    // What both the working tree and the base refuse is told once.
    findings: uniqueBy(findings, ({ path, line, column, name, setting }) => [path, line, column, name, setting].join()),
    problems: dockets.flatMap(({ problems }) => problems),
  };
}
