import type { Reader } from '../../model/ecosystem';
import { extract, type Facts } from './extract';
import { link } from './link';
import { trace } from './trace';

export const reader: Reader<Facts> = {
  extract,
  link,
  trace,
  afterRewrite: async (staging) => (await import('./finish')).finish(staging),
};
