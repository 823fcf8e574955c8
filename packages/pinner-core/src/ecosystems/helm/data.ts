import type { ChartVersionData } from './chart-version';
import type { ChartDigestData } from './oci-repository';
import type { LockRepair } from './stale-lock';
import type { ValuesRepair } from './values/conflicts';
import type { ValuesImageData } from './values/rewrite';

/** What a pinnable reference of this ecosystem carries. */
export type Data = ChartVersionData | ChartDigestData | ValuesImageData;

/** What a defect of this ecosystem carries. */
export type Repair = LockRepair | ValuesRepair;
