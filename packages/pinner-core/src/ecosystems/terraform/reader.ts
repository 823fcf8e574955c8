import type { Reader } from '../../model/ecosystem';
import type { Target } from '../../model/target';
import { joinPath } from '../../util/paths';
import type { Data, PinnedModuleData, Repair } from './data';
import { extract, type Facts } from './extract';
import { isConfigurationFile } from './files';
import { link } from './link';
import { findRelabelledRequest, moduleTarget, readSubfolder } from './module-targets';
import { providerTarget } from './provider-target';
import { writePin } from './rewrite';
import { withStackFiles } from './stack-files';
import { trace } from './trace';

const targetWithContents = (data: PinnedModuleData): Target => ({
  ...moduleTarget(data),
  inspectedPaths: data.installs?.map(({ source }) => joinPath(readSubfolder(source))),
  review: async (move, context) => (await import('./contents')).reviewModule(data, move, context),
  inspect: async (pin, context) => (await import('./contents')).inspectModule(data, pin, context),
});

export const reader: Reader<Facts, Data, Repair> = {
  extract,
  link: (view) => withStackFiles(view, link(view)),
  trace: (view) => withStackFiles(view, { references: [], ...trace(view) }),
  target: ({ name, data }) => (data.kind === 'provider' ? providerTarget(name, data) : targetWithContents(data)),
  staleRequest: ({ data, pin }, entries) =>
    data.kind === 'oci' ? findRelabelledRequest(data, pin, entries) : undefined,
  nativeVersion: ({ data }) => (data.kind === 'provider' ? data.locked : undefined),
  rewrite(change, entries) {
    const { data } = change.reference;
    const warning = data.kind === 'provider' ? data.constraints.remote?.takeWarning() : undefined;
    return { edits: writePin(change, entries), warning };
  },
  afterRewrite: async (context) => (await import('./after-rewrite')).afterRewrite(context),
  installed: {
    covers: ({ path, data }) => isConfigurationFile(path) && data.kind !== 'provider' && data.isEffective,
    compare: async (context) => (await import('./contents')).compareInstalledModules(context),
  },
};
