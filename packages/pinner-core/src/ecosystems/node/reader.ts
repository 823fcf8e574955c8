import { unlessBroken } from '../../model/error';
import { parsePackageJson } from './package-json';
import type { Reader } from '../../model/ecosystem';
import type { SourceFile } from '../../model/text';
import { nameOf } from '../../util/paths';
import { PACKAGE_JSON } from './files';
import { Layout } from './layout';
import { type Data, link } from './link';
import type { Manifest, ManifestParser } from './manifest';
import { toPinnedSpec } from './specifier';
import { findStaleLocks, listComparisons, type Repair } from './stale-locks';
import { gitDependencyTarget, registryTarget } from './targets';

/** The parser of pnpm-workspace.yaml is passed in, so that a repository without one never loads a YAML library. */
export function createReader(parsePnpmWorkspace: ManifestParser | undefined): Reader<Manifest, Data, Repair> {
  const extract = (file: SourceFile): Manifest | undefined =>
    nameOf(file.path) === PACKAGE_JSON ? parsePackageJson(file) : parsePnpmWorkspace?.(file);
  return {
    extract,
    link(view) {
      const layout = new Layout(view, extract);
      const defects = [...view.own.values()].flatMap((manifest) => findStaleLocks(view, layout, manifest));
      return { ...link(view, layout), defects };
    },
    trace(view) {
      const layout = new Layout(view, extract);
      for (const manifest of view.own.values()) unlessBroken(() => listComparisons(view, layout, manifest));
      return link(view, layout);
    },
    target: ({ name, data: { dependency, specifier } }) =>
      specifier.kind === 'git'
        ? gitDependencyTarget(name, specifier)
        : registryTarget(specifier.package, () => dependency.root),
    nativeVersion({ pin, data: { dependency } }) {
      // A range cannot be pinned while its locks are out of date or disagree.
      const lockError = pin ? undefined : dependency.findLockError();
      if (lockError) throw lockError;
      return dependency.findLockedValue();
    },
    rewrite: ({ reference: { data }, pin }) => ({
      edits: [data.dependency.declaration.write(toPinnedSpec(data.specifier, pin.value))],
    }),
    afterRewrite: async (context) =>
      (await import('./after-rewrite')).afterRewrite(context, new Layout(context.after, extract)),
  };
}
