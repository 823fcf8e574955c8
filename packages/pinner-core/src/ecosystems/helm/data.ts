import type { ChartVersionData } from './chart-version';
import type { ChartDigestData } from './oci-repository';
import type { ValuesImageData } from './values/rewrite';

/** What a pinnable reference of this ecosystem carries. */
export type Data = ChartVersionData | ChartDigestData | ValuesImageData;
