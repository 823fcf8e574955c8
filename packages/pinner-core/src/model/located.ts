import type { Reference, SourceSite } from './reference';
import type { Place } from './text';

/** A reference as the engine sees it: placed, and with the user's exemptions applied to its state. */
export interface LocatedReference<R extends Reference = Reference> {
  readonly ecosystem: string;
  readonly project: string;
  readonly place: Place;
  readonly reference: R;
}

/** A source for policy to judge. */
export interface LocatedSource extends SourceSite {
  readonly ecosystem: string;
  readonly place: Place;
}
