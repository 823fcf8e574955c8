import type { Linked, View } from '../../model/ecosystem';
import type { Reference, SkippedReference } from '../../model/reference';
import { globMatcher } from '../../util/glob';
import { nameOf } from '../../util/paths';
import { type Context, contextOf } from './context';
import { python } from './index';
import { beside, type Include, type Manifest } from './manifest';
import { type Data, referenceOf } from './references';

const isDiscovered = globMatcher(python.patterns.map((pattern) => `**/${pattern}`));

/** An include that no check would report on is itself reported, so that nothing in it floats in silence. */
function unreadInclude({ layout }: Context, include: Include, includer: string): SkippedReference[] {
  const { name, path, span, constrains } = include;
  const target = beside(path, name);
  const site = { name, path, span, written: `${constrains ? '-c' : '-r'} ${name}` };
  if (!layout.included(include)) {
    const reason = `${name} is not a file of this repository, so pinner cannot ${constrains ? 'keep to' : 'pin'} it; copy it here`;
    return [{ ...site, state: 'unpinnable', reason }];
  }
  if (constrains || isDiscovered(target) || layout.view.canReportOn(target, includer)) return [];
  const reason = `${target} is ignored, or lies outside this project; name it requirements-${nameOf(target)} to have it pinned`;
  return [{ ...site, state: 'unpinnable', reason }];
}

export function link(view: View<Manifest>): Linked<Data> {
  const context = contextOf(view);
  const references: Reference<Data>[] = [];
  /** Each file to report on, and the file of `own` that it was reached from. */
  const files = new Map([...view.own].map(([path, manifest]) => [manifest, path]));
  for (const [manifest, includer] of files) {
    for (const include of manifest.includes) {
      const next = include.constrains ? undefined : context.layout.included(include);
      if (next && !files.has(next) && !isDiscovered(next.path) && view.canReportOn(next.path, includer))
        files.set(next, includer);
      references.push(...unreadInclude(context, include, includer));
    }
    for (const requirement of context.layout.requirementsOf(manifest)) {
      const reference = referenceOf(context, manifest, requirement);
      if (!reference) continue;
      context.references.set(requirement, reference);
      references.push(reference);
    }
  }
  return { references };
}
