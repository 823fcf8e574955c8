import type { Reference } from '../../model/reference';
import type { SourceFile, Span } from '../../model/text';
import { literalBody, type YamlEntry } from '../../syntax/yaml';
import { entrySpan } from '../../syntax/yaml/node';
import { nameOf } from '../../util/paths';
import { readManifests } from '../shared/manifests';
import { findTemplatedImages } from '../shared/yaml-image';
import { findImageParameters, listArgoSources, readArgoChart } from './argo';
import { type ChartFile, parseChartFile } from './chart';
import type { ChartVersionData } from './chart-version';
import { IMAGE_KEY, isValuesFile, KINDS, LOCK_NAMES } from './files';
import type { FluxFacts, FluxObject } from './flux-objects';
import { findTemplatedCharts, toUnpinnable } from './unrendered';
import { indexValues, parseValues, parseValuesFile, type Values } from './values/document';

export interface Facts extends FluxFacts {
  readonly chart?: ChartFile;
  /** The documents of a values file. */
  readonly values?: readonly Values[];
  /** The inline values of Argo CD applications. */
  readonly inline?: readonly Values[];
  /** The references that need no other file. */
  readonly references?: readonly Reference<ChartVersionData>[];
}

const wholeSpan = ({ text }: SourceFile): Span => ({ start: 0, end: text.length });

/** Argo CD's `values` is YAML in a string. Only a `|` block holds that YAML verbatim, so only that can be edited. */
function readValuesString(file: SourceFile, entry: YamlEntry | undefined): Pick<Facts, 'inline' | 'references'> {
  const scalar = entry?.value.scalar;
  if (!entry || !scalar || !IMAGE_KEY.test(scalar.value)) return {};
  const span = literalBody(file, scalar);
  if (!span) {
    const reason = 'these values are a folded or quoted string; write them under `valuesObject`, or after `|`';
    return {
      references: [toUnpinnable(file, entrySpan(entry), { name: 'values', written: '', kind: 'images' }, reason)],
    };
  }
  const inline = parseValues(file, span);
  return inline ? { inline } : { references: findTemplatedImages(file, span) };
}

function extractManifests(file: SourceFile): Facts {
  const { objects, templates } = readManifests(file, KINDS);
  const sources = objects.filter(({ group }) => group === 'argoproj.io').flatMap(listArgoSources);
  const strings = sources.map((source) => readValuesString(file, source.get('helm')?.entry('values')));
  return {
    flux: objects.filter(({ group }) => group !== 'argoproj.io').map((object): FluxObject => ({ ...object, file })),
    inline: [
      ...sources.flatMap((source) => source.get('helm', 'valuesObject') ?? []).map((root) => indexValues(file, root)),
      ...strings.flatMap(({ inline = [] }) => inline),
    ],
    references: [
      ...sources.flatMap((source) => [...readArgoChart(file, source), ...findImageParameters(file, source)]),
      ...strings.flatMap(({ references = [] }) => references),
      ...templates.flatMap((span) => [...findTemplatedCharts(file, span), ...findTemplatedImages(file, span)]),
    ],
  };
}

export function extract(file: SourceFile): Facts {
  if (LOCK_NAMES.has(nameOf(file.path))) return { chart: parseChartFile(file) };
  const facts = extractManifests(file);
  if (!isValuesFile(file.path)) return facts;
  const values = parseValuesFile(file);
  return values ? { ...facts, values } : { ...facts, references: findTemplatedImages(file, wholeSpan(file)) };
}
