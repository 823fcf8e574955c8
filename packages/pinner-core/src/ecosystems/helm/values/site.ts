// Where a file sets or changes an image.
import { NO_SPAN } from '../../../model/text';
import type { ImageSite } from '../../shared/image-reference';
import { nodeAt } from './document';
import type { ValuesImage } from './image';
import { listKeys } from './layout';

export function findSite(image: ValuesImage): ImageSite {
  const { values, node, path } = image.mapContext;
  const entries = [image.tagKey, ...listKeys(image.layout)].flatMap((key) => image.ownEntry(key) ?? []);
  const [first = node?.entries[0] ?? values.root.entries[0]] = entries;
  const parentKey =
    image.layout.repository === image.tagKey
      ? undefined
      : nodeAt(values.root, path.slice(0, -1))?.entry(path.at(-1) ?? '')?.key;
  // A switch stays a place for `pinner:ignore` after pinner has added an empty digest for it.
  const switches = image.listOwnSwitches();
  return {
    path: values.file.path,
    span: (entries.length === 0 ? switches[0] : undefined) ?? first?.value.scalar ?? first?.key ?? NO_SPAN,
    ignoreCommentOffsets: [...entries.map(({ key }) => key), ...switches, ...(parentKey ? [parentKey] : [])].map(
      ({ start }) => start,
    ),
    metadata: { kind: 'image' },
  };
}
