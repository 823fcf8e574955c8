import { unique } from '../util/collections';
import type { Source } from '../model/reference';
import { parseImage, repositoryNames } from './image-name';

export const UNKNOWN_SOURCE: Source = { kind: 'charts', names: [] };

export const hasVariables = (text: string): boolean => /\$[{(\w]|\{[{%]|<[%a-z]/.test(text);

export const isOci = (repository: string): boolean => repository.startsWith('oci://');

/** `host/path/chart`, without scheme, user or query. */
export const addressOf = (repository: string, chart: string): string =>
  [
    ...repository
      .replace(/^\w+:\/\/([^/]*@)?|[?#].*/g, '')
      .split('/')
      .filter(Boolean),
    chart,
  ].join('/');

export function chartSource(repository: string, chart: string): Source {
  if (hasVariables(repository + chart)) return UNKNOWN_SOURCE;
  const address = addressOf(repository, chart);
  if (!isOci(repository)) return { kind: 'charts', names: [address] };
  const oci = parseImage(address)?.repository ?? address;
  return { kind: 'charts', names: unique([...repositoryNames(oci), address]), oci };
}
