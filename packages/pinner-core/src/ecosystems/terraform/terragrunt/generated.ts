// Reads the Terraform files that a unit's `generate` blocks write.
import { unlessBroken } from '../../../model/error';
import type { Site } from '../../../model/reference';
import { findReachable } from '../../../util/graph';
import { joinPath, nameOf } from '../../../util/paths';
import { extract, type Facts } from '../extract';
import { isConfigurationFile } from '../files';
import type { GeneratedFile, Unit } from './unit';
import { getMember, isText, type Piece, toKnownEnding, toPieces, toText, type Value } from './values';

/** Stands for an interpolation whose value is not known. It is a valid name, and so parses wherever a value may. */
export const COMPUTED = 'computed_by_terragrunt';

export interface Generated {
  /** The `generate` block. */
  readonly site: Site;
  /** Undefined if the contents cannot be read, and may name a provider or a module. */
  readonly facts?: Facts;
  /** True if the file gives way to one of the same name. */
  readonly isSkipped: boolean;
  /** Where the text at an offset of the generated file is written. */
  locate(offset: number): Omit<Site, 'name'>;
}

const MAY_HAVE_REFERENCES = /required_providers|\bmodule\b|\bversion\b/;

/** The start of a block that may name a version or a source, and of one that names neither. */
const REFERRING_BLOCK = /required_providers\s*\{|\bmodule\s+["{]/;
const OTHER_BLOCK = /\b(?:provider|backend|locals|variable|output|resource|data)\s+["{]/;

/** These values, and all that they contain or are computed from. */
function listParts(values: readonly Value[]): Value[] {
  const listInner = (value: Value): readonly Value[] => {
    if (value.kind === 'list') return value.items;
    if (value.kind === 'object') return [...value.members.values()].map((member) => member());
    if (value.kind === 'string') return value.pieces.filter((piece) => piece.kind === 'unknown');
    return value.kind === 'constant' ? [] : value.file ? [value.file.read()] : (value.operands ?? []);
  };
  return [...findReachable(values, listInner)];
}

/** The text that a value itself has. An object's keys look like the blocks that `jsonencode` makes of them. */
function listTexts(value: Value): string[] {
  if (value.kind !== 'object') return toPieces(value).flatMap((piece) => (isText(piece) ? piece.text : []));
  return [...value.members].map(([key, member]) => (member().kind === 'string' ? key : `${key} {`));
}

const expand = (contents: Value): Piece[] =>
  toPieces(contents).flatMap((piece) => (piece.kind === 'unknown' && piece.file ? toPieces(piece.file.read()) : piece));

const render = (piece: Piece): string => (isText(piece) ? piece.text : piece.isDirective ? '' : COMPUTED);

function readGenerated({ site, settings }: GeneratedFile): Generated[] {
  const target = getMember(settings, 'path');
  const name = nameOf(toText(target) ?? `${site.name}${/\.[\w.]+$/.exec(toKnownEnding(target))?.[0] ?? '.tf'}`);
  if (!isConfigurationFile(name)) return [];
  const pieces = expand(getMember(settings, 'contents'));
  // An interpolation on a line of its own stands for whole arguments or blocks.
  const text = pieces
    .map(render)
    .join('')
    .replace(new RegExp(`(?<=^[ \\t]*)${COMPUTED}(?=[ \\t]*\\r?$)`, 'gm'), ' '.repeat(COMPUTED.length));
  const computed = listParts(pieces.filter((piece) => piece.kind === 'unknown'))
    .flatMap(listTexts)
    .join('\n');
  const isWritten = text.trim() !== '' || pieces.every(isText);
  if (!isWritten && OTHER_BLOCK.test(computed) && !MAY_HAVE_REFERENCES.test(computed)) return [];
  const isKnown = isWritten && !REFERRING_BLOCK.test(computed);
  const facts = isKnown ? unlessBroken(() => extract({ path: joinPath(site.path, name), text })) : undefined;
  if (isKnown && !facts && !MAY_HAVE_REFERENCES.test(text)) return [];
  const locate = (offset: number): Omit<Site, 'name'> => {
    let rest = offset;
    const piece = pieces.find((each) => (rest -= render(each).length) < 0);
    const origin = piece && isText(piece) ? piece.origin : undefined;
    if (origin?.file.path !== site.path) return site;
    return { path: site.path, span: { start: origin.end + rest, end: origin.end + rest + 1 } };
  };
  return [{ site, facts, isSkipped: toText(getMember(settings, 'if_exists')) === 'skip', locate }];
}

export const listGenerated = (unit: Unit): Generated[] => unit.listGeneratedFiles().flatMap(readGenerated);

/** The Terraform files whose text a unit's `generate` blocks take. */
export const listCopiedPaths = (unit: Unit): string[] =>
  listParts(unit.listGeneratedFiles().map(({ settings }) => getMember(settings, 'contents')))
    .flatMap((value) => (value.kind === 'unknown' && value.file?.path) || [])
    .filter(isConfigurationFile);
