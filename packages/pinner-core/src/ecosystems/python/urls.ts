// Requirements that name a URL, a path or a git repository, in place of an index.
import type { Edit, SourceFile, Spanned } from '../../model/text';
import { insert, replace } from '../../syntax/edits';
import { readLabel, writeLabel } from '../../syntax/label-comment';
import { indentAt, lineEnd, newlineAt } from '../../syntax/lines';
import { type TomlItem, tomlString } from '../../syntax/toml';
import { isCommit } from '../../targets/git-address';
import { asString, dig } from '../../util/collections';
import { hasPasswordWithSlash } from '../../util/redact';
import type { Origin } from './manifest';

const LOCAL = /^(?:(?:\w+\+)?file:(?:\/\/\/?\$\{PROJECT_ROOT\}\/?)?|\{root:uri\}\/?|(?![\w+]+:\/\/|git\+|\$\{))/i;
const GIT_URL = /^git\+([a-z]+:\/\/[^/]*\/[^@#]+)(?:@([^#]+))?(?:#|$)/;
const REF_KEYS = ['rev', 'tag', 'branch'];

/** Reads and writes the comment that names what a commit stands for. */
function labelComment(
  file: SourceFile,
  end: number,
  ref: string | undefined,
): { label?: string; write: (label?: string) => Edit[] } {
  const old = isCommit(ref) ? readLabel(file, end) : undefined;
  return { label: old?.value, write: (label) => writeLabel(file, end, label, old) };
}

function toArchiveOrigin(text: string, hashed: boolean): Origin {
  if (hashed || /[#&]sha(256|384|512)=[\da-f]{64}/i.test(text))
    return { kind: 'allowed', text, reason: 'its hash pins it' };
  const reason = /^(git|hg|svn|bzr)\+/.test(text)
    ? 'only a git URL with a scheme and without variables can be resolved; name an exact revision in it'
    : 'the content of a URL can change; end it with #sha256=…, or take the package from an index';
  return { kind: 'unpinnable', text, reason };
}

export function parseUrlOrigin(
  file: SourceFile,
  { value, start }: Spanned,
  placement: { end: number; hashed?: boolean },
): Origin {
  const local = LOCAL.exec(value)?.[0];
  if (local !== undefined) return { kind: 'local', path: value.slice(local.length).split('#')[0] };
  // Its `@` would be read as the start of the ref, and the password as a part of the repository's name.
  if (hasPasswordWithSlash(value))
    return { kind: 'unpinnable', text: value, reason: "the URL's password has a slash; write that as %2F" };
  const [, url, ref] = GIT_URL.exec(value) ?? [];
  if (url === undefined) return toArchiveOrigin(value, placement.hashed ?? false);
  if (/[$\s]/.test(url + ref) && !isCommit(ref)) return toArchiveOrigin(value, false);
  const from = start + 'git+'.length + url.length;
  const span = { start: from, end: from + (ref === undefined ? 0 : ref.length + 1) };
  const { label, write } = labelComment(file, placement.end, ref);
  return {
    kind: 'git',
    url,
    ref,
    label,
    write: (pin) => [replace(file.path, span, `@${pin.value}`), ...write(pin.label)],
  };
}

/** Reads a Poetry or uv source: a table with `git`, `url`, `path` or `workspace`. `fields` are its items. */
export function readTableOrigin(
  file: SourceFile,
  table: TomlItem,
  fields: readonly TomlItem[],
  data: unknown,
): Origin | undefined {
  const text = (key: string): string | undefined => asString(dig(data, key));
  const [url, path, archive] = [text('git'), text('path') ?? text('file'), text('url')];
  if (path !== undefined || dig(data, 'workspace')) return { kind: 'local', path };
  if (archive !== undefined) return toArchiveOrigin(archive, false);
  const field = (keys: string[]): TomlItem | undefined =>
    fields.find((item) => keys.includes(String(item.path.at(-1))));
  const [gitField, refField] = [field(['git']), field(REF_KEYS)];
  if (url === undefined || !gitField) return undefined;

  const ref = refField && tomlString(refField);
  const isInline = table.node.type === 'TOMLInlineTable';
  const { label, write } = labelComment(file, (isInline ? table : (refField ?? gitField)).node.range[1], ref?.value);
  /** The text from a field's key to its value, with `rev` as the last part of that key. */
  const revKey = ({ offset, node, path: keys }: TomlItem): string => {
    const lead = file.text.slice(offset, node.range[0]);
    const at = lead.lastIndexOf(String(keys.at(-1)));
    return `${lead.slice(0, at)}rev${lead.slice(at + String(keys.at(-1)).length)}`;
  };
  return {
    kind: 'git',
    url: url.replace(/^git\+/, ''),
    ref: ref?.value,
    label,
    write(pin) {
      const { offset, node } = refField ?? gitField;
      const quote = file.text.charAt(node.range[0]);
      const entry = `${revKey(refField ?? gitField)}${quote}${pin.value}${quote}`;
      if (refField) return [replace(file.path, { start: offset, end: node.range[1] }, entry), ...write(pin.label)];
      if (isInline) return [insert(file.path, node.range[1], `, ${entry}`), ...write(pin.label)];
      const line = `${newlineAt(file.text, offset)}${indentAt(file.text, offset)}${entry}`;
      return [insert(file.path, lineEnd(file.text, offset), pin.label === undefined ? line : `${line} # ${pin.label}`)];
    },
  };
}
