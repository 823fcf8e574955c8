import type { Reference } from '../../model/reference';
import type { SourceFile, Span } from '../../model/text';
import { literalBody, type YamlEntry } from '../../syntax/yaml';
import { entrySpan } from '../../syntax/yaml/node';
import { nameOf } from '../../util/paths';
import { readManifests } from '../shared/manifests';
import { templateImages } from '../shared/yaml-image';
import { argoChart, argoParameters, sourcesOf } from './argo';
import { type ChartFile, parseChartFile } from './chart';
import type { ChartVersionData } from './chart-version';
import { IMAGE_KEY, isValuesFile, KINDS, LOCK_OF } from './files';
import type { FluxObject, WithFlux } from './flux-objects';
import { templateCharts, unpinnableAt } from './unrendered';
import { parseValues, parseValuesFile, type Values, valuesOf } from './values/document';

export interface Facts extends WithFlux {
  readonly chart?: ChartFile;
  /** Of a values file. */
  readonly values?: readonly Values[];
  /** Of Argo CD's applications. */
  readonly inline?: readonly Values[];
  /** The references that need no other file. */
  readonly references?: readonly Reference<ChartVersionData>[];
}

const wholeOf = ({ text }: SourceFile): Span => ({ start: 0, end: text.length });

/** Argo CD's `values` is YAML in a string. In a literal block it stands in the file as it is, and can be edited there. */
function stringValues(file: SourceFile, entry: YamlEntry | undefined): Pick<Facts, 'inline' | 'references'> {
  const scalar = entry?.value.scalar;
  if (!entry || !scalar || !IMAGE_KEY.test(scalar.value)) return {};
  const span = literalBody(file, scalar);
  if (!span) {
    const reason = 'these values are a folded or quoted string; write them under `valuesObject`, or after `|`';
    return {
      references: [unpinnableAt(file, entrySpan(entry), { name: 'values', written: '', kind: 'images' }, reason)],
    };
  }
  const inline = parseValues(file, span);
  return inline ? { inline } : { references: templateImages(file, span) };
}

function extractManifests(file: SourceFile): Facts {
  const { objects, templates } = readManifests(file, KINDS);
  const sources = objects.filter(({ group }) => group === 'argoproj.io').flatMap(sourcesOf);
  const strings = sources.map((source) => stringValues(file, source.get('helm')?.entry('values')));
  return {
    flux: objects.filter(({ group }) => group !== 'argoproj.io').map((object): FluxObject => ({ ...object, file })),
    inline: [
      ...sources.flatMap((source) => source.get('helm', 'valuesObject') ?? []).map((root) => valuesOf(file, root)),
      ...strings.flatMap(({ inline = [] }) => inline),
    ],
    references: [
      ...sources.flatMap((source) => [...argoChart(file, source), ...argoParameters(file, source)]),
      ...strings.flatMap(({ references = [] }) => references),
      ...templates.flatMap((span) => [...templateCharts(file, span), ...templateImages(file, span)]),
    ],
  };
}

export function extract(file: SourceFile): Facts {
  if (LOCK_OF.has(nameOf(file.path))) return { chart: parseChartFile(file) };
  const facts = extractManifests(file);
  if (!isValuesFile(file.path)) return facts;
  const values = parseValuesFile(file);
  return values ? { ...facts, values } : { ...facts, references: templateImages(file, wholeOf(file)) };
}
