import type { Reader } from '../../model/ecosystem';
import type { SourceFile } from '../../model/text';
import { parseDockerfile } from '../../syntax/dockerfile';
import { parseUnlessTemplate } from '../../syntax/yaml-template';
import { isCompose } from '../shared/build-files';
import { allowBuilt, readBuilds, type WithBuilds } from '../shared/built-images';
import { templateImages } from '../shared/yaml-image';
import { type Compose, readCompose, unreadMentions } from './compose';
import { dockerfileReferences } from './dockerfile';
import { isDockerfile } from './files';

interface Facts extends WithBuilds, Partial<Compose> {
  readonly file: SourceFile;
}

export const reader: Reader<Facts> = {
  extract(file) {
    if (isDockerfile(file.path)) return { file, references: dockerfileReferences(file, parseDockerfile(file.text)) };
    if (!isCompose(file)) return { file, builds: readBuilds(file) };
    const roots = parseUnlessTemplate(file, undefined, { variables: false });
    if (!roots) return { file, references: templateImages(file, { start: 0, end: file.text.length }) };
    return { file, builds: readBuilds(file, roots), ...readCompose(file, roots) };
  },
  link(view) {
    const references = [...view.own.values()].flatMap(({ file, references = [], mentions = [] }) => [
      ...references,
      ...unreadMentions(view, file, mentions),
    ]);
    return { references: allowBuilt(view, references) };
  },
};
