import type { Reader } from '../../model/ecosystem';
import { imageMethods } from '../shared/image-reference';
import { writeYamlImage } from '../shared/yaml-image';
import { readBakeFile } from './bake';
import { type Data, type Facts, readCompose } from './compose';
import { readDockerfile, writeDockerfileImage } from './dockerfile';
import { hasBakeName, isDockerfile } from './files';
import { link } from './link';

export const reader: Reader<Facts, Data> = {
  extract(file) {
    if (hasBakeName(file.path)) return readBakeFile(file);
    return isDockerfile(file.path) ? readDockerfile(file) : readCompose(file);
  },
  link,
  ...imageMethods,
  rewrite: ({ reference, pin }) => ({
    edits:
      reference.data.kind === 'yaml-image' ? writeYamlImage(reference.data, pin) : writeDockerfileImage(reference, pin),
  }),
};
