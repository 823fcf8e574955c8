import type { Reader } from '../../model/ecosystem';
import { chartTarget, isOci } from '../../targets/chart';
import { findRetaggedRequest, imageTarget } from '../../targets/image';
import { nameOf } from '../../util/paths';
import { toFullVersion } from '../../versioning/helm';
import { splitImagePin } from '../shared/image-reference';
import { writeVersion } from './chart-version';
import type { Data, Repair } from './data';
import { extract, type Facts } from './extract';
import { LOCK_NAMES } from './files';
import { gitFileTarget, writeGitFile } from './helmfile/remote';
import { updateHelmfileLocks } from './helmfile/update-lock';
import { link } from './link';
import { writeChartDigest } from './oci-repository';
import { finishTerraformEdits, writeTerraformVersion } from './terraform/rewrite';
import { updateChartLocks } from './update-lock';
import { finishValues } from './values/after-rewrite';
import { findFollowedRequest, rewriteValuesImage } from './values/rewrite';

export const reader: Reader<Facts, Data, Repair> = {
  extract,
  link,
  target({ data }) {
    if (data.kind === 'helmfile-git') return gitFileTarget(data);
    return 'image' in data ? imageTarget(data.image) : chartTarget(data, data.dialect);
  },
  staleRequest({ data }, entries) {
    if (!('image' in data)) return undefined;
    const followed = data.kind === 'values-image' ? findFollowedRequest(data, entries) : undefined;
    return followed ?? findRetaggedRequest(data.image, entries);
  },
  nativeVersion({ data }) {
    if (data.kind !== 'chart' || data.locked === undefined) return undefined;
    return isOci(data.repository) ? data.locked : toFullVersion(data.locked);
  },
  rewrite({ reference: { data }, pin }, entries) {
    if (data.kind === 'chart') return { edits: [writeVersion(data.versionKey, pin.value)] };
    if (data.kind === 'terraform-chart') return { edits: writeTerraformVersion(data, pin.value) };
    if (data.kind === 'helmfile-git') return { edits: writeGitFile(data, pin, entries) };
    if (data.kind === 'chart-digest') return { edits: writeChartDigest(data, splitImagePin(pin)) };
    return rewriteValuesImage(data, splitImagePin(pin), entries);
  },
  afterRewrite(context) {
    updateChartLocks(context);
    updateHelmfileLocks(context);
    finishValues(
      context,
      context.repairs.filter((repair) => repair.kind === 'values'),
    );
    return finishTerraformEdits(context);
  },
  installed: {
    covers: ({ path }) => LOCK_NAMES.has(nameOf(path)),
    compare: async (context) => (await import('./installed')).compareInstalledCharts(context),
  },
};
