// Reads a repository's index.yaml. Public ones reach tens of MB, on which a YAML parser spends many seconds and a
// gigabyte. Indentation alone shows where each chart and release starts, and a release is parsed only when its date
// or its address is needed.
import { parseDocument } from 'yaml';
import { asArray, asString, dig, isRecord, remember } from '../../util/collections';

export interface IndexEntry {
  readonly version: string;
  readDetails(): { readonly created?: string; readonly url?: string };
}

/** The releases of a chart that can be downloaded; undefined if the index has no such chart. */
export type ChartIndex = (chart: string) => IndexEntry[] | undefined;

/** The maximum length of flow-style text that is passed to the YAML parser. */
const FLOW_LIMIT = 1024 * 1024;
const NODE_PROPERTIES = '(?:[&!]\\S*[ \\t]+){0,2}';
const VERSION_FIELD = `(?:version|"version"|'version')[ \\t]*:\\s+${NODE_PROPERTIES}(?:[|>]-?\\s+)?["']?([\\w.+-]+)`;

function parseFlow(text: string): unknown {
  if (text.length > FLOW_LIMIT) return undefined;
  const document = parseDocument(text, { schema: 'failsafe', uniqueKeys: false });
  try {
    return document.errors.length === 0 ? document.toJS() : undefined;
  } catch {
    // The text has an alias whose anchor is outside it.
    return undefined;
  }
}

function readVersion(release: unknown): IndexEntry[] {
  const [version, urls] = [asString(dig(release, 'version')), asArray(dig(release, 'urls'))];
  const details = { created: asString(dig(release, 'created')), url: asString(urls[0]) };
  return version !== undefined && urls.length > 0 ? [{ version, readDetails: () => details }] : [];
}

/** Reads the nodes, since the release may have an alias whose anchor is in another one. */
function parseDetails(text: string): ReturnType<IndexEntry['readDetails']> {
  const document = parseDocument(text.slice(0, FLOW_LIMIT), { schema: 'failsafe', uniqueKeys: false });
  return { created: asString(document.getIn(['created'])), url: asString(document.getIn(['urls', 0])) };
}

function fromData(entries: unknown): ChartIndex | undefined {
  if (!isRecord(entries)) return undefined;
  return (chart) => (Object.hasOwn(entries, chart) ? asArray(entries[chart]).flatMap(readVersion) : undefined);
}

function fromJson(text: string): ChartIndex | undefined {
  try {
    return fromData(dig(JSON.parse(text), 'entries'));
  } catch {
    return fromData(dig(parseFlow(text), 'entries'));
  }
}

/** The indent and the first character of the first line that is neither blank nor a comment. */
function findFirstContentLine(text: string): { indent: number; first: string } {
  const [, spaces = '', first = ''] = /^( *)([^\s#])/m.exec(text) ?? [];
  return { indent: spaces.length, first };
}

/** Matches only a release's own fields. A dependency's version and a description's text are indented further. */
const buildFieldPatterns = (indent: number): Record<'versions' | 'urls', RegExp> => ({
  versions: new RegExp(`^ {${indent}}${VERSION_FIELD}`, 'm'),
  urls: new RegExp(`^ {${indent}}["']?urls["']?[ \\t]*:\\s*(?:#.*\\s+)?(?:[-*&]|\\[\\s*[^\\s\\]])`, 'm'),
});

const patternsByIndent = new Map<number, ReturnType<typeof buildFieldPatterns>>();

/** `text` is one item of a chart's list, with a space in place of its dash. */
function readRelease(text: string): IndexEntry[] {
  const body = text.replace(/^ +&\S+/, '');
  const { indent, first } = findFirstContentLine(body);
  if (first === '{') return readVersion(parseFlow(body));
  const { versions, urls } = remember(patternsByIndent, indent, () => buildFieldPatterns(indent));
  const version = versions.exec(body)?.[1];
  return version !== undefined && urls.test(body) ? [{ version, readDetails: () => parseDetails(body) }] : [];
}

/** `text` is all that follows a chart's key and its colon. */
function readReleases(text: string): IndexEntry[] {
  if (/^\s*\[/.test(text)) return asArray(parseFlow(text)).flatMap(readVersion);
  const list = text.slice(text.indexOf('\n') + 1);
  const { indent } = findFirstContentLine(list);
  const items = list.split(new RegExp(`^ {${indent}}-(?=\\s)`, 'm')).slice(1);
  return items.flatMap((item) => readRelease(' '.repeat(indent + 1) + item));
}

/** Undefined if the text is not an index, such as a sign-in page. */
export function readIndex(text: string): ChartIndex | undefined {
  if (/^\s*\{/.test(text)) return fromJson(text);
  const key = /^["']?entries["']?[ \t]*:/m.exec(text);
  if (!key) return undefined;
  const rest = text.slice(key.index + key[0].length);
  const entries = rest.slice(0, /\n[^\s#}]/.exec(rest)?.index);
  if (/^\s*\{/.test(entries)) return fromData(parseFlow(entries));

  const { indent } = findFirstContentLine(entries.slice(entries.indexOf('\n') + 1));
  const keys = [...entries.matchAll(new RegExp(`\\n {${indent}}(?![\\s#]|-\\s)["']?([^\\n"':]*)["']?[ \\t]*:`, 'g'))];
  const charts = new Map(
    keys.map(({ 0: lead, 1: name = '', index }, at) => [
      name.trim(),
      entries.slice(index + lead.length, keys[at + 1]?.index),
    ]),
  );
  return (chart) => {
    const releases = charts.get(chart);
    return releases === undefined ? undefined : readReleases(releases);
  };
}
