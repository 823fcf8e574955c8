// Reads a packaged Helm chart.
import { resolveError, unlessBroken } from '../model/error';
import { toDigest } from '../util/digest';
import { unpack } from './archive';
import { parseYaml, type YamlNode } from './yaml';

/** The chart's own two files, and those of the subcharts that are packaged as folders. */
const WANTED = /^[^/]+\/(?:charts\/[^/]+\/)*(?:Chart|values)\.yaml$/;

export interface PackagedChart {
  /** Of the archive's bytes. */
  readonly digest: string;
  /** A field of Chart.yaml. */
  readonly name?: string;
  readonly version?: string;
  readonly appVersion?: string;
  /** The default values: the chart's own, and each subchart's under the keys that lead to it. */
  readDefaults(): { readonly keys: readonly string[]; readonly root: YamlNode }[];
}

export async function readChartArchive(bytes: Uint8Array): Promise<PackagedChart> {
  const { texts } = await unpack(bytes, WANTED);
  const parse = (path: string): YamlNode | undefined => parseYaml({ path, text: texts.get(path) ?? '' })[0];
  const path = [...texts.keys()].find((each) => /^[^/]+\/Chart\.yaml$/.test(each));
  if (path === undefined) throw resolveError('the archive has no Chart.yaml', 'check the address');
  const chart = unlessBroken(() => parse(path));
  return {
    digest: toDigest(bytes),
    name: chart?.text('name'),
    version: chart?.text('version'),
    appVersion: chart?.text('appVersion'),
    readDefaults: () =>
      [...texts.keys()].flatMap((each) => {
        const root = each.endsWith('/values.yaml') && parse(each);
        const keys = each.split('/').filter((_, index, all) => index > 0 && index % 2 === 0 && index < all.length - 1);
        return root ? { keys, root } : [];
      }),
  };
}
