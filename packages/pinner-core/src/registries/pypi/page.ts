// A project's page in the simple repository API: JSON (PEP 691) or HTML (PEP 503).
import { asArray, asString, dig } from '../../util/collections';

export interface Link {
  readonly filename: string;
  readonly href: string;
  readonly yanked: boolean;
  readonly requiresPython?: string;
  readonly sha256?: string;
  readonly uploadTime?: string;
  readonly hasMetadata: boolean;
}

const ENTITIES: Readonly<Record<string, string>> = { lt: '<', gt: '>', amp: '&', quot: '"', apos: "'" };
const TOKEN = /<(\/?[a-z][\w-]*)|([\w-]+)(?:\s*=\s*(?:"([^"]*)"?|'([^']*)'?|([^\s>]*)))?|>/gi;
const SOURCE_ARCHIVE = /\.(?:tar(?:\.(?:gz|bz2|xz))?|zip|t[gb]z)$/i;

function unescapeHtml(text: string): string {
  return text.replace(/&(?:#(x[\da-f]{1,4}|\d{1,4})|([a-z]{2,4}));/gi, (whole, code?: string, name?: string) =>
    code === undefined ? (ENTITIES[name ?? ''] ?? whole) : String.fromCharCode(Number(`0${code}`)),
  );
}

/** The attributes of each `<a>`. A quoted value may hold `>`. */
function parseAnchors(html: string): Map<string, string>[] {
  const found: Map<string, string>[] = [];
  const [opening, token] = [/<a(?=\s)/gi, new RegExp(TOKEN)];
  while (opening.test(html)) {
    const attributes = new Map<string, string>();
    token.lastIndex = opening.lastIndex;
    let match;
    while ((match = token.exec(html))?.[2] !== undefined && match) {
      attributes.set(match[2]?.toLowerCase() ?? '', unescapeHtml(match[3] ?? match[4] ?? match[5] ?? ''));
    }
    found.push(attributes);
    opening.lastIndex = match?.index ?? html.length;
  }
  return found;
}

export function parseHtmlLinks(html: string): Link[] {
  return parseAnchors(html).map((attributes) => {
    const [href = '', fragment = ''] = (attributes.get('href') ?? '').split('#');
    const name = href.split('?')[0]?.split('/').at(-1) ?? '';
    const metadata = attributes.get('data-core-metadata') ?? attributes.get('data-dist-info-metadata');
    return {
      filename: name.replace(/%([0-7][\da-f])/gi, (_, code: string) => String.fromCharCode(parseInt(code, 16))),
      href,
      yanked: attributes.has('data-yanked'),
      requiresPython: attributes.get('data-requires-python'),
      sha256: /^sha256=(.*)/.exec(fragment)?.[1],
      hasMetadata: metadata !== undefined && metadata !== 'false',
    };
  });
}

export function parseJsonLinks(page: unknown): Link[] {
  return asArray(dig(page, 'files')).map((file) => ({
    filename: asString(dig(file, 'filename')) ?? '',
    href: asString(dig(file, 'url'))?.split('#')[0] ?? '',
    yanked: Boolean(dig(file, 'yanked')),
    requiresPython: asString(dig(file, 'requires-python')),
    sha256: asString(dig(file, 'hashes', 'sha256')),
    uploadTime: asString(dig(file, 'upload-time')),
    hasMetadata: Boolean(dig(file, 'core-metadata') ?? dig(file, 'dist-info-metadata')),
  }));
}

/** The version in the name of a wheel or a source archive of this package. `name` is normalized. */
export function parseFileVersion(filename: string, name: string): string | undefined {
  const prefix = new RegExp(`^${name.replaceAll('-', '[-_.]+')}-`, 'i').exec(filename)?.[0];
  if (prefix === undefined) return undefined;
  const rest = filename.slice(prefix.length);
  if (rest.endsWith('.whl')) return rest.split('-')[0];
  return SOURCE_ARCHIVE.test(rest) ? rest.replace(SOURCE_ARCHIVE, '') : undefined;
}
