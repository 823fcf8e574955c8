import { hasAddress, type Match, pinOfEntry } from '../../lock/match';
import { placeOfEntry } from '../../lock/store';
import { groupBy, once, remember } from '../../util/collections';
import type { Files } from '../../model/ecosystem';
import { PinnerError } from '../../model/error';
import type { LocatedReference } from '../../model/located';
import type { Evidence, LockEntry } from '../../model/lock';
import { redact } from '../../util/redact';
import type { Pin, PinnableReference } from '../../model/reference';
import type { ScanWithLocks } from '../scan/scan-with-locks';

type Asker = LocatedReference<PinnableReference>;

export interface LockAnswer {
  readonly pin: Pin;
  readonly evidence: Evidence;
  readonly entry?: LockEntry;
}

/** The answers that pinner's locks and the native ones give in place of a registry. */
export class LockAnswers {
  private readonly byRequest = new Map<string, Map<string, LockEntry[]>>();
  private readonly byText = once(() => groupBy(this.survey.matches.keys(), (found) => this.textOf(found)));

  constructor(
    private readonly files: Files,
    private readonly survey: ScanWithLocks,
  ) {}

  answer(found: Asker, requested: string, match: Match | undefined): LockAnswer | undefined {
    const { target, pin: held } = found.reference;
    const native = found.reference.native ?? this.nativeOfTwin(found);
    const installed = native && target.satisfies(native, requested) ? native : undefined;
    const entry = held ? undefined : (match?.entry ?? this.entryElsewhere(found));
    const pin = entry && pinOfEntry(target, entry);
    if (entry && !pin) {
      const place = placeOfEntry(this.files, found.project, entry);
      const message = `pinned is ${entry.pinned}, which is not a pin for this kind of reference`;
      throw new PinnerError({ code: 'lock', message, hint: 'delete that entry', ...place });
    }
    // An entry that the native lock has left behind is not valid: its pin would move what is installed.
    if (entry && pin && target.satisfies(pin, requested) && (!installed || installed.value === pin.value)) {
      return { pin, evidence: entry.evidence, entry };
    }
    return installed && { pin: installed, evidence: 'native_lock' };
  }

  /** Other folders may read the same text through symbolic links, and one of them may have a native lock. */
  private nativeOfTwin(found: Asker): Pin | undefined {
    const twins = this.byText().get(this.textOf(found)) ?? [];
    return twins
      .map(({ reference }) =>
        reference.state === 'pinnable' && reference.path !== found.reference.path ? reference.native : undefined,
      )
      .find(Boolean);
  }

  private textOf({ reference: { name, path, offset } }: LocatedReference): string {
    return `${name} ${offset} ${this.files.locate(path)}`;
  }

  /** The project's entry for the same source and request under another file or name, as after a move. */
  private entryElsewhere({ project, ecosystem, reference: { target, written } }: Asker): LockEntry | undefined {
    if (target.dependsOnOtherReferences) return undefined;
    const entries = this.survey.locks.get(project)?.entries ?? [];
    const index = remember(this.byRequest, project, () =>
      groupBy(entries, (entry) => `${entry.ecosystem} ${entry.requested}`),
    );
    return index
      .get(`${ecosystem} ${redact(written)}`)
      ?.find((entry) => hasAddress(target, entry) && pinOfEntry(target, entry));
  }
}
