import type { Site } from '../../../model/reference';
import { NO_SPAN } from '../../../model/text';
import { folderOf } from '../../../util/paths';
import { attributeSpan, headerSpan } from '../extract';
import type { SourcedCall } from '../module-call';
import type { Unit } from './unit';

export const callSite = ({ name, file, source }: SourcedCall): Site => ({
  name,
  path: file.path,
  span: attributeSpan(source),
});

/** The place that stands for a unit in its `entry`: its `source`, or else the `include` that brings the source. */
export function unitSite({ parent, source, config, file }: Unit): Site {
  if (parent) return parent.unit.parent ? unitSite(parent.unit) : callSite(parent.call);
  if (source?.config === config) return callSite(source.call);
  const block = config.listIncludes().find((each) => each.config === source?.config)?.block ?? config.body.blocks[0];
  return { name: folderOf(file.path), path: file.path, span: block ? headerSpan(block) : NO_SPAN };
}
