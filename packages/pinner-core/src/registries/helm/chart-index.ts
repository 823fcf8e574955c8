// A repository's index.yaml. Public ones reach tens of MB, for which a YAML parser takes many seconds and a gigabyte.
// Indentation alone tells where each chart and each release starts, and the rest of a release is of no interest.
import { parseDocument } from 'yaml';
import { asArray, asString, dig, isRecord, remember } from '../../util/collections';

/** The versions of a chart that can be downloaded; undefined if the index has no such chart. */
export type ChartIndex = (chart: string) => string[] | undefined;

/** The most text, written in flow style, that is handed to the YAML parser. */
const FLOW_LIMIT = 1024 * 1024;
const PROPERTIES = '(?:[&!]\\S*[ \\t]+){0,2}';
const FIELD = `(?:version|"version"|'version')[ \\t]*:\\s+${PROPERTIES}(?:[|>]-?\\s+)?["']?([\\w.+-]+)`;

function parseFlow(text: string): unknown {
  if (text.length > FLOW_LIMIT) return undefined;
  const document = parseDocument(text, { schema: 'failsafe', uniqueKeys: false });
  try {
    return document.errors.length === 0 ? document.toJS() : undefined;
  } catch {
    // An alias whose anchor lies outside this text.
    return undefined;
  }
}

function versionOf(release: unknown): string[] {
  const version = asString(dig(release, 'version'));
  return version !== undefined && asArray(dig(release, 'urls')).length > 0 ? [version] : [];
}

function fromData(entries: unknown): ChartIndex | undefined {
  if (!isRecord(entries)) return undefined;
  return (chart) => (Object.hasOwn(entries, chart) ? asArray(entries[chart]).flatMap(versionOf) : undefined);
}

function fromJson(text: string): ChartIndex | undefined {
  try {
    return fromData(dig(JSON.parse(text), 'entries'));
  } catch {
    return fromData(dig(parseFlow(text), 'entries'));
  }
}

/** The indent of the first line that holds something, and that line's first character. */
function firstLine(text: string): { indent: number; first: string } {
  const [, spaces = '', first = ''] = /^( *)([^\s#])/m.exec(text) ?? [];
  return { indent: spaces.length, first };
}

/** A release's own fields. A dependency's version, and the text of a description, stand deeper. */
const patternsAt = (indent: number): Record<'versions' | 'urls', RegExp> => ({
  versions: new RegExp(`^ {${indent}}${FIELD}`, 'm'),
  urls: new RegExp(`^ {${indent}}["']?urls["']?[ \\t]*:\\s*(?:#.*\\s+)?(?:[-*&]|\\[\\s*[^\\s\\]])`, 'm'),
});

const patternsByIndent = new Map<number, ReturnType<typeof patternsAt>>();

/** `text` is one item of a chart's list, with a space in place of its dash. */
function readRelease(text: string): string[] {
  const body = text.replace(/^ +&\S+/, '');
  const { indent, first } = firstLine(body);
  if (first === '{') return versionOf(parseFlow(body));
  const { versions, urls } = remember(patternsByIndent, indent, () => patternsAt(indent));
  const version = versions.exec(body)?.[1];
  return version !== undefined && urls.test(body) ? [version] : [];
}

/** `text` is all that follows a chart's key and its colon. */
function readReleases(text: string): string[] {
  if (/^\s*\[/.test(text)) return asArray(parseFlow(text)).flatMap(versionOf);
  const list = text.slice(text.indexOf('\n') + 1);
  const { indent } = firstLine(list);
  const items = list.split(new RegExp(`^ {${indent}}-(?=\\s)`, 'm')).slice(1);
  return items.flatMap((item) => readRelease(' '.repeat(indent + 1) + item));
}

/** Undefined for text that is no index, such as a sign-in page. */
export function readIndex(text: string): ChartIndex | undefined {
  if (/^\s*\{/.test(text)) return fromJson(text);
  const key = /^["']?entries["']?[ \t]*:/m.exec(text);
  if (!key) return undefined;
  const rest = text.slice(key.index + key[0].length);
  const entries = rest.slice(0, /\n[^\s#}]/.exec(rest)?.index);
  if (/^\s*\{/.test(entries)) return fromData(parseFlow(entries));

  const { indent } = firstLine(entries.slice(entries.indexOf('\n') + 1));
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
