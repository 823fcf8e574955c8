// What one `pin` selects, and where its updates go.
import { isPinnable } from '../../model/located';
import type { PinOptions } from '../../model/options';
import type { Warning } from '../../model/report';
import type { ScanWithLocks } from '../scan/scan-with-locks';
import type { Session } from '../scan/session';
import { MinimumAge } from './minimum-age';
import type { Network } from './network';
import { select, type Selection, selectOnly } from './selection';
import { findGoals, type Goal, isUpdated } from './update';

export interface UpdatePlan {
  readonly selection: Selection;
  readonly minimumAge?: MinimumAge;
  /** Under `--next-wave`: which wave moves. */
  readonly waves?: readonly string[];
  readonly warnings: readonly Warning[];
  /** By id. `refused` has the ids of the sources that must not be contacted. */
  findGoals(refused: ReadonlySet<string>): Promise<Map<string, Goal>>;
}

export async function planUpdate(
  session: Session,
  scanned: ScanWithLocks,
  network: Network,
  options: PinOptions,
): Promise<UpdatePlan> {
  const named = select(session, scanned, options);
  const minimumAge = options.update ? MinimumAge.create(session.workspace.config, options, network) : undefined;
  const wave = options.nextWave
    ? await (await import('./next-wave')).planNextWave(session, scanned, network, options)
    : undefined;
  const updated = scanned.scan.references
    .filter(isPinnable)
    .filter(
      (located) =>
        named.references.has(located.id) && (wave ? wave.first.has(located.id) : isUpdated(located, options)),
    );
  const following = [...(wave?.following ?? [])].filter(([id]) => named.references.has(id));
  return {
    selection: wave
      ? selectOnly(scanned, new Set([...updated.map(({ id }) => id), ...following.map(([id]) => id)]))
      : named,
    minimumAge,
    waves: wave?.summaries,
    warnings: [...named.warnings, ...(wave?.warnings ?? [])],
    async findGoals(refused) {
      const allowed = updated.filter(({ id }) => !refused.has(id));
      return new Map([...(await findGoals(allowed, scanned, options, network, minimumAge)), ...following]);
    },
  };
}
