// References in text that something has yet to render. They are reported, and never rewritten.
import type { SourceKind } from '../../model/config';
import type { Reference } from '../../model/reference';
import type { SourceFile, Span } from '../../model/text';
import { imageReference } from '../../targets/image';
import { skip } from '../shared/skip';
import { KINDS, LITERAL_IMAGE } from './files';

export const unpinnableAt = (
  { path }: SourceFile,
  offset: number,
  { name, written, kind }: { name: string; written: string; kind: SourceKind },
  reason: string,
): Reference => ({ state: 'unpinnable', reason, name, written, path, offset, source: { kind, names: [] } });

/** Each `chart:` line of a release or an application that is not YAML yet. */
export function templateCharts(file: SourceFile, { start, end }: Span): Reference[] {
  const reason = 'the chart is named in a template; pin its version where the template gets it';
  return [...file.text.slice(start, end).matchAll(/^[ \t-]*chart:[ \t]+["']?([^\s"'#][^\r\n"'#]*)/gm)].map(
    ({ index, 1: name = '' }) =>
      unpinnableAt(file, start + index, { name: name.trim(), written: '', kind: 'charts' }, reason),
  );
}

/** For a Chart.yaml that is itself a template, as in a project generator. */
export function templateDependencies(file: SourceFile): Reference[] {
  const offset = file.text.search(/^dependencies:/m);
  const reason = 'the file is a template; pin the charts that are made from it';
  return offset < 0 ? [] : [unpinnableAt(file, offset, { name: 'dependencies', written: '', kind: 'charts' }, reason)];
}

/** The images that a chart's template spells out. */
function literalImages({ path, text }: SourceFile): Reference[] {
  return [...text.matchAll(LITERAL_IMAGE)].map(({ index: offset, 1: image = '' }) => {
    const reference = imageReference(image, { path, offset }, () => []);
    return reference.state === 'pinnable' && reference.pin
      ? skip(reference, 'allowed', 'the template holds its digest')
      : skip(reference, 'unpinnable', "the image is written into a template; move it to the chart's values");
  });
}

export const chartTemplateReferences = (file: SourceFile): Reference[] => [
  ...literalImages(file),
  ...KINDS.candidates(file).flatMap((span) => templateCharts(file, span)),
];
