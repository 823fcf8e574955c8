import { hasAddress, type Match, parseEntryPin } from '../../lock/match';
import { findEntryPlace } from '../../lock/store';
import { PinnerError } from '../../model/error';
import type { Files } from '../../model/files';
import { isPinnable, type LocatedPinnable } from '../../model/located';
import type { LockEntry } from '../../model/lock';
import { type Pin, realSiteKey } from '../../model/reference';
import { groupBy, once, remember } from '../../util/collections';
import { redact } from '../../util/redact';
import type { ScanWithLocks } from '../scan/scan-with-locks';
import { type Decision, readNativePin } from './decision';

/** Finds pins in pinner's locks and in native locks, so that no registry lookup is needed. */
export class LockAnswers {
  private readonly byRequest = new Map<string, Map<string, LockEntry[]>>();
  private readonly byRealSite = once(() =>
    groupBy(this.scanned.scan.references.filter(isPinnable), (located) => this.realSiteKey(located)),
  );

  constructor(
    private readonly files: Files,
    private readonly scanned: ScanWithLocks,
  ) {}

  answer(
    located: LocatedPinnable,
    requested: string,
    match: Match | undefined,
  ): Pick<Decision, 'pin' | 'evidence' | 'entry'> | undefined {
    const { target, reference, project } = located;
    const native = readNativePin(located) ?? this.readNativePinThroughLinks(located);
    const installed = native && target.satisfies(native, requested) ? native : undefined;
    const entry = reference.pin ? undefined : (match?.entry ?? this.findEntryElsewhere(located));
    const pin = entry && parseEntryPin(target, entry);
    // The Rust Pinner also locks a reference as it is written. Such an entry answers nothing, and is replaced.
    if (entry && !pin && entry.pinned !== entry.requested) {
      const place = findEntryPlace(this.files, project, entry);
      const message = `pinned is ${entry.pinned}, which is not a pin for this kind of reference`;
      throw new PinnerError({ code: 'lock', message, hint: 'delete that entry', ...place });
    }
    // An entry that disagrees with the native lock is not used, since its pin would change what is installed.
    if (entry && pin && target.satisfies(pin, requested) && (!installed || installed.value === pin.value)) {
      return { pin, evidence: entry.evidence, entry };
    }
    return installed && { pin: installed, evidence: 'native_lock' };
  }

  /** Other folders may read the same file through symbolic links, and one of them may have a native lock. */
  private readNativePinThroughLinks(located: LocatedPinnable): Pin | undefined {
    return (this.byRealSite().get(this.realSiteKey(located)) ?? [])
      .filter(({ reference }) => reference.path !== located.reference.path)
      .map(readNativePin)
      .find(Boolean);
  }

  private realSiteKey({ reference }: LocatedPinnable): string {
    return realSiteKey(this.files, reference);
  }

  /** The project's entry for the same source and request under another file or name, as after a move. */
  private findEntryElsewhere({ project, ecosystem, target, reference }: LocatedPinnable): LockEntry | undefined {
    if (target.dependsOnOtherReferences) return undefined;
    const entries = this.scanned.locks.get(project)?.entries ?? [];
    const index = remember(this.byRequest, project, () =>
      groupBy(entries, (entry) => `${entry.ecosystem} ${entry.requested}`),
    );
    return index
      .get(`${ecosystem} ${redact(reference.written)}`)
      ?.find((entry) => hasAddress(target, entry) && parseEntryPin(target, entry));
  }
}
