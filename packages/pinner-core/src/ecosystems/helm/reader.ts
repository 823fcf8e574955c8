import type { Reader } from '../../model/ecosystem';
import { updateLocks } from './chart-lock';
import { extract, type Facts } from './extract';
import { link } from './link';

export const reader: Reader<Facts> = {
  extract,
  link,
  finish: (staging) => Promise.resolve(updateLocks(staging)),
};
