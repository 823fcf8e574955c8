import type { Ecosystem } from '../model/ecosystem';

/** Every ecosystem. Nothing else names one. */
export const ECOSYSTEMS: readonly Ecosystem[] = [];
