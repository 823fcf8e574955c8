import type { Reader, View } from '../../model/ecosystem';
import type { SourceFile } from '../../model/text';
import { parseDockerfile } from '../../syntax/dockerfile';
import { isCompose } from '../shared/build-files';
import { allowBuilt, readBuilds } from '../shared/built-images';
import { type Compose as Facts, readCompose } from './compose';
import { dockerfileReferences } from './dockerfile';
import { isDockerfile } from './files';

const readDockerfile = (file: SourceFile): Facts => ({
  references: dockerfileReferences(file, parseDockerfile(file.text)),
});

/** The files to report on: the view's own, and those of any name that its compose files use. */
function withMentioned(view: View<Facts>): Facts[] {
  const all = new Map(view.own);
  for (const [includer, { mentions = [] }] of all) {
    for (const { kind, path } of mentions) {
      if (all.has(path) || !view.adopts(path, includer)) continue;
      const facts = view.parse(path, kind === 'compose' ? readCompose : readDockerfile);
      if (facts) all.set(path, facts);
    }
  }
  return [...all.values()];
}

export const reader: Reader<Facts> = {
  extract(file) {
    if (isDockerfile(file.path)) return readDockerfile(file);
    return isCompose(file) ? readCompose(file) : { references: [], builds: readBuilds(file) };
  },
  link: (view) => ({
    references: allowBuilt(
      view,
      withMentioned(view).flatMap(({ references }) => references),
    ),
  }),
};
