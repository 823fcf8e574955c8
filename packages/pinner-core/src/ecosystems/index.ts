import type { Ecosystem } from '../model/ecosystem';
import { terraform } from './terraform';

/** Every ecosystem. Nothing else names one. */
export const ECOSYSTEMS: readonly Ecosystem[] = [terraform];
