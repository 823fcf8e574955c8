import type { Reader } from '../../model/ecosystem';
import { updateLocks } from './chart-lock';
import { extract, type Facts } from './extract';
import { link } from './link';
import { shieldOverriders } from './values/overriders';

export const reader: Reader<Facts> = {
  extract,
  link,
  afterRewrite(staging) {
    updateLocks(staging);
    shieldOverriders(staging);
    return Promise.resolve();
  },
};
