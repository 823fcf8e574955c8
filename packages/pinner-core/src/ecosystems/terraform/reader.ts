import type { Reader } from '../../model/ecosystem';
import { extract, type Facts } from './extract';
import { link } from './link';

export const reader: Reader<Facts> = {
  extract,
  link,
  finish: async (staging) => (await import('./finish')).finish(staging),
};
