import type { View } from '../../model/ecosystem';
import type { Reference } from '../../model/reference';
import { Installations } from './installations';
import { Layout } from './layout';
import { Locks } from './locks/locks';
import type { Manifest, Requirement } from './manifest';

/** The state that all references from one call of `link` share. Each part reads files only on demand. */
export interface LinkState {
  readonly layout: Layout;
  readonly installations: Installations;
  readonly locks: Locks;
  readonly references: Map<Requirement, Reference>;
  /** For each requirement that the index resolved, the file hashes of the chosen release. */
  readonly hashes: Map<Requirement, readonly string[]>;
}

export function createLinkState(view: View<Manifest>): LinkState {
  const layout = new Layout(view);
  return {
    layout,
    installations: new Installations(layout),
    locks: new Locks(layout),
    references: new Map(),
    hashes: new Map(),
  };
}
