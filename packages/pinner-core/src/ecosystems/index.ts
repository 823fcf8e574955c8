import type { Ecosystem } from '../model/ecosystem';
import { actions } from './actions';
import { azure } from './azure';
import { docker } from './docker';
import { gitlab } from './gitlab';
import { helm } from './helm';
import { k8s } from './k8s';
import { mise } from './mise';
import { node } from './node';
import { precommit } from './precommit';
import { python } from './python';
import { terraform } from './terraform';

/** Every ecosystem. The folders above import them only through this list. */
export const ECOSYSTEMS: readonly Ecosystem[] = [
  terraform,
  docker,
  actions,
  helm,
  k8s,
  node,
  python,
  mise,
  gitlab,
  azure,
  precommit,
];

export { otherImages as OTHER_IMAGES } from './other-images';
export { moduleFormat as MODULE_FORMAT } from './terraform';
export { UNSUPPORTED } from './unsupported';
