import type { View } from '../../model/ecosystem';
import type { Reference } from '../../model/reference';
import { Installations } from './installations';
import { Layout } from './layout';
import { Locks } from './locks/locks';
import type { Manifest, Requirement } from './manifest';

/** What the references of one `link` share. Each part reads only when it is asked. */
export interface LinkState {
  readonly layout: Layout;
  readonly installations: Installations;
  readonly locks: Locks;
  readonly references: Map<Requirement, Reference>;
  /** The hashes of the files of the release that the index gave for a requirement. */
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
