import type { Reader, View } from '../../model/ecosystem';
import type { SkippedReference } from '../../model/reference';
import type { SourceFile } from '../../model/text';
import { parseDockerfile } from '../../syntax/dockerfile';
import { imageMethods } from '../shared/image-reference';
import { dedupeByPosition, writeYamlImage } from '../shared/yaml-image';
import { type Data, type Facts, readCompose, toBuildArgumentImage } from './compose';
import { type DockerfileImages, findDockerfileImages, writeDockerfileImage } from './dockerfile';
import { isDockerfile } from './files';

const readDockerfile = (file: SourceFile): DockerfileImages => findDockerfileImages(file, parseDockerfile(file.text));

/** The facts to report on: those of `view.own`, and of the files that its compose files name, whatever their names. */
function withLinkedFiles(view: View<Facts>): Facts[] {
  const all = new Map(view.own);
  for (const [includer, { linkedFiles = [] }] of all) {
    for (const { kind, path } of linkedFiles) {
      if (all.has(path) || !view.canReportOn(path, includer)) continue;
      const facts = view.parse<Facts>(path, kind === 'compose' ? readCompose : readDockerfile);
      if (facts) all.set(path, facts);
    }
  }
  return [...all.values()];
}

/** The images that a compose file passes as build arguments, replacing a Dockerfile's defaults. */
const findBuildArgumentImages = (view: View<Facts>, { buildArguments = [] }: Facts): SkippedReference[] =>
  dedupeByPosition(
    buildArguments
      .filter(({ dockerfile, name }) => view.parse(dockerfile, readDockerfile)?.imageArguments.includes(name))
      .map(toBuildArgumentImage),
  );

export const reader: Reader<Facts, Data> = {
  extract: (file) => (isDockerfile(file.path) ? readDockerfile(file) : readCompose(file)),
  link: (view) => ({
    references: withLinkedFiles(view).flatMap((facts) => [
      ...facts.references,
      ...findBuildArgumentImages(view, facts),
    ]),
  }),
  ...imageMethods,
  rewrite: ({ reference, pin }) => ({
    edits:
      reference.data.kind === 'yaml-image' ? writeYamlImage(reference.data, pin) : writeDockerfileImage(reference, pin),
  }),
};
