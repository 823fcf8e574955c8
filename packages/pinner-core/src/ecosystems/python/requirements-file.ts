// pip's requirements file format.
import { normalizePypiName } from '../../model/coordinates';
import type { PackageIndex } from '../../model/ports/pypi';
import type { SourceFile, Spanned } from '../../model/text';
import type { Include, Manifest, Requirement } from './manifest';
import { parseExtras, readRequirement, trimLocated } from './pep508';
import { parseUrlOrigin } from './urls';

const CONTINUATION = /\\[\r\n]{1,2}$/;
const OPTION = /(?<!\S)(--[a-z-]+|-[a-z])(?:(?:=|\s*)(?:"([^"]*)"|'([^']*)'|([^\s-]\S*)))?/dg;
const UNNAMED = /^(?:[./~\\]|[A-Za-z]:[\\/]|[\w+]+:|[\w.-]+[/\\]|[\w.+!-]+\.(?:whl|zip|tgz|tar(?:\.\w+)?)(?![\w.-]))/;

interface Option extends Spanned {
  readonly flag: string;
  /** Where its flag starts. */
  readonly offset: number;
}

/** Each logical line without its comment. Spaces replace a backslash and its line break, so offsets stay valid. */
function splitLogicalLines(text: string): Spanned[] {
  const lines: Spanned[] = [];
  let [pending, start] = ['', 0];
  for (const physical of `${text}\n\n`.split(/(?<=\n|\r(?!\n))/)) {
    const continues = CONTINUATION.test(physical) && !physical.trimStart().startsWith('#');
    pending += continues ? physical.replace(CONTINUATION, (mark) => ' '.repeat(mark.length)) : physical;
    if (continues) continue;
    lines.push(trimLocated(pending.split(/(?<!\S)#/, 1)[0] ?? '', start));
    [pending, start] = ['', start + pending.length];
  }
  return lines.filter(({ value }) => value !== '');
}

function parseOptions(text: string, start: number): Option[] {
  return [...text.matchAll(OPTION)].map((match) => {
    const group = [2, 3, 4].find((index) => match[index] !== undefined) ?? 1;
    const [from = 0, to = 0] = match.indices?.[group] ?? [];
    const value = group === 1 ? '' : (match[group] ?? '');
    return { flag: match[1] ?? '', value, start: start + from, end: start + to, offset: start + match.index };
  });
}

/** A path or a URL with no `name @` before it. */
function readUnnamedRequirement(file: SourceFile, text: Spanned, end: number, hashed: boolean): Requirement {
  const [location = '', marker = ''] = text.value.split(/(?<=\s);|;\s/);
  const [, url = '', list] = /^(.*?)(?:\[([\w\s,.-]{0,200})\])?$/s.exec(location.trim()) ?? [];
  const basename = url.split('#')[0]?.split('/').slice(3).join('/').split('@')[0]?.split('/').findLast(Boolean);
  const spelling = /[#&]egg=([\w.-]+)/.exec(url)?.[1] ?? basename?.replace(/\.git$|-\d.*/, '') ?? 'url';
  const origin = parseUrlOrigin(file, trimLocated(url, text.start), { end, hashed });
  return {
    name: normalizePypiName(spelling),
    spelling,
    group: '',
    extras: parseExtras(list),
    marker,
    origin,
    path: file.path,
    span: text,
  };
}

function readRequirementLine(file: SourceFile, text: Spanned, line: Spanned, options: readonly Option[]): Requirement {
  const hashes = options
    .filter(({ flag }) => flag === '--hash')
    .map(({ value, offset, end }) => ({ value, start: offset, end }));
  const hashed = hashes.length > 0;
  const requirement = UNNAMED.test(text.value)
    ? readUnnamedRequirement(file, text, line.end, hashed)
    : readRequirement(file, text, { group: '', end: line.end, hashed });
  return { ...requirement, hashes, ignoreCommentOffsets: [line.end] };
}

export function readRequirementsFile(file: SourceFile): Manifest {
  const requirements: Requirement[] = [];
  const includes: Include[] = [];
  const options = { main: undefined as PackageIndex | undefined, extra: [] as PackageIndex[], noIndex: false };
  for (const line of splitLogicalLines(file.text)) {
    const split = `${line.value} -`.search(/(?<!\S)-/);
    const lineOptions = parseOptions(line.value.slice(split), line.start + split);
    if (split > 0) {
      requirements.push(
        readRequirementLine(file, trimLocated(line.value.slice(0, split), line.start), line, lineOptions),
      );
      continue;
    }
    for (const option of lineOptions) {
      const { flag, value, offset, end } = option;
      const isConstraintsFile = flag === '-c' || flag === '--constraint';
      if (isConstraintsFile || flag === '-r' || flag === '--requirement')
        includes.push({ name: value, path: file.path, span: { start: offset, end }, isConstraintsFile });
      else if (flag === '-i' || flag === '--index-url') options.main = { url: value };
      else if (flag === '--extra-index-url') options.extra.push({ url: value });
      else if (flag === '--no-index') options.noIndex = true;
      else if (flag === '-e' || flag === '--editable') requirements.push(readEditable(file, option, line));
    }
  }
  return { path: file.path, requirements, constraints: [], includes, options };
}

/** What follows `-e` is a path or a URL, with or without `name @` before it. */
function readEditable(file: SourceFile, option: Option, line: Spanned): Requirement {
  const rest = trimLocated(line.value.slice(option.start - line.start), option.start);
  if (/^[\w.-]+(\[[^\]]*\])?\s*@/.test(rest.value)) return readRequirement(file, rest, { group: '', end: line.end });
  return readUnnamedRequirement(file, option, line.end, false);
}
