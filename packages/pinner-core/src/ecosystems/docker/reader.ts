import type { Reader, View } from '../../model/ecosystem';
import type { Reference } from '../../model/reference';
import type { SourceFile } from '../../model/text';
import { parseDockerfile } from '../../syntax/dockerfile';
import { isCompose } from '../shared/build-files';
import { allowBuilt, readBuilds } from '../shared/built-images';
import { oncePerPlace } from '../shared/yaml-image';
import { type Compose as Facts, readCompose } from './compose';
import { type DockerfileImages, dockerfileImages } from './dockerfile';
import { isDockerfile } from './files';

const readDockerfile = (file: SourceFile): DockerfileImages => dockerfileImages(file, parseDockerfile(file.text));

/** The files to report on: the view's own, and those of any name that its compose files use. */
function withMentioned(view: View<Facts>): Facts[] {
  const all = new Map(view.own);
  for (const [includer, { mentions = [] }] of all) {
    for (const { kind, path } of mentions) {
      if (all.has(path) || !view.adopts(path, includer)) continue;
      const facts = view.parse<Facts>(path, kind === 'compose' ? readCompose : readDockerfile);
      if (facts) all.set(path, facts);
    }
  }
  return [...all.values()];
}

/** The images that a compose file puts in place of a Dockerfile's own. */
const replacements = (view: View<Facts>, { buildArguments = [] }: Facts): Reference[] =>
  oncePerPlace(
    buildArguments
      .filter(({ dockerfile, name }) => view.parse(dockerfile, readDockerfile)?.imageArguments.includes(name))
      .map(({ asImage }) => asImage()),
  );

export const reader: Reader<Facts> = {
  extract(file) {
    if (isDockerfile(file.path)) return readDockerfile(file);
    return isCompose(file) ? readCompose(file) : { references: [], builds: readBuilds(file) };
  },
  link: (view) => ({
    references: allowBuilt(
      view,
      withMentioned(view).flatMap((facts) => [...facts.references, ...replacements(view, facts)]),
    ),
  }),
};
