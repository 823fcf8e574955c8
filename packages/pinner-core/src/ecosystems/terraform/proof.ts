// Verifies each edited file with a second parser, which shares no code with the one that located the edits.
import { isDeepStrictEqual } from 'node:util';
import type { PinChange } from '../../model/ecosystem';
import { PinnerError, toProblems } from '../../model/error';
import type { SourceFile } from '../../model/text';
import { type Difference, findDifferences, isChartVersion } from '../../syntax/hcl/differences';
import { isJson } from '../../syntax/hcl/edit';
import { parseWithHashiCorp } from '../../syntax/hcl/hashicorp-parser';
import { parseJson } from '../../syntax/json';
import { asArray, dig, groupBy, isRecord, remember } from '../../util/collections';
import type { Data } from './data';
import { isTestFile } from './files';

function isCausedBy({ reference, pin }: PinChange<Data>, { keys, value }: Difference): boolean {
  if (typeof value !== 'string') return false;
  const path = keys.join(' ');
  if (reference.data.kind === 'provider') {
    const { addAs } = reference.data;
    if (path === `terraform required_providers ${addAs} source`) return value === reference.name;
    return /^(terraform required_providers \S+( version)?|provider \S+ version)$/.test(path) && value === pin.value;
  }
  // The string that holds a computed source's ref may be any local. The scan of the planned tree reads it back.
  const { slot } = reference.data;
  if (slot) return value.includes(pin.digest ?? pin.value) || (slot.removals.length > 0 && !value.includes('depth='));
  const call = isTestFile(reference.path) ? `run ${reference.name} module` : `module ${reference.name}`;
  if (path === `${call} version`) return value === pin.value;
  const sources = [call, 'terraform', `unit ${reference.name}`, `stack ${reference.name}`].map(
    (block) => `${block} source`,
  );
  return sources.includes(path) && value.includes(pin.digest ?? pin.value);
}

export const PROOF_HINT = 'nothing was written; pin it by hand';

const parsedFiles = new WeakMap<SourceFile, Promise<unknown>>();

export function parseForProof(file: SourceFile): Promise<unknown> {
  return remember(parsedFiles, file, async (): Promise<unknown> => {
    if (!isJson(file)) return parseWithHashiCorp(file);
    parseJson(file); // Unlike `JSON.parse`, it throws a `PinnerError` with the place of a syntax error.
    return JSON.parse(file.text);
  });
}

function parseEdited(file: SourceFile): Promise<unknown> {
  return parseForProof(file).catch((error: unknown) => {
    throw new PinnerError(
      toProblems(error).map((problem) => ({
        ...problem,
        message: `pinning would break this file: ${problem.message}`,
        hint: PROOF_HINT,
      })),
    );
  });
}

function unexpectedChange(path: string, keys: readonly string[]): PinnerError {
  const message = `pinning would also change ${keys.join('.')}`;
  return new PinnerError({ code: 'write', path, message, hint: PROOF_HINT });
}

export function assertOnlyPinsDiffer(
  path: string,
  before: unknown,
  after: unknown,
  changes: readonly PinChange<Data>[],
): void {
  const byName = groupBy(changes, ({ reference }) => reference.name);
  // Trying the changes that the difference names first keeps a file with thousands of them from taking minutes.
  const isExpected = (difference: Difference): boolean =>
    [...difference.keys.map((key) => byName.get(key) ?? []), changes].some((group) =>
      group.some((change) => isCausedBy(change, difference)),
    );
  // The `helm` ecosystem pins charts in the same run, and proves those edits itself.
  const unexpected = findDifferences(before, after).find((each) => !isChartVersion(each) && !isExpected(each));
  if (unexpected) throw unexpectedChange(path, unexpected.keys);
}

/** A parsed file without its `required_providers` blocks, and without the `terraform` blocks that hold nothing else. */
function withoutRequirements(parsed: unknown): unknown {
  if (Array.isArray(parsed)) return parsed.map(withoutRequirements);
  if (!isRecord(parsed)) return parsed;
  const terraform = [parsed.terraform]
    .flat()
    .filter(isRecord)
    .map((body) => Object.entries(body).filter(([key]) => key !== 'required_providers'))
    .filter((settings) => settings.length > 0);
  return { ...parsed, terraform };
}

/**
 * Throws unless the file still parses, and differs in nothing but the pins of `changes`. `skipsRequirements` is for a
 * file whose entries move to or from another one, which only the proof of the whole folder can follow.
 */
export async function proveEdit(
  before: SourceFile,
  after: SourceFile,
  changes: readonly PinChange<Data>[],
  { skipsRequirements = false } = {},
): Promise<void> {
  const parsed = [await parseForProof(before), await parseEdited(after)];
  const [old, edited] = skipsRequirements ? parsed.map(withoutRequirements) : parsed;
  assertOnlyPinsDiffer(after.path, old, edited, changes);
}

/** Throws unless the native lock still parses, holds the version, and differs in no other provider. */
export async function proveLockEdit(
  before: SourceFile,
  after: SourceFile,
  address: string,
  version: string,
): Promise<void> {
  const [old, edited] = [await parseForProof(before), await parseEdited(after)];
  const unexpected = findDifferences(old, edited).find(
    ({ keys: [type, label] }) => type !== 'provider' || label?.toLowerCase() !== address,
  );
  if (unexpected) throw unexpectedChange(after.path, unexpected.keys);
  const versions = asArray(dig(edited, 'provider', address)).map((body) => dig(body, 'version'));
  if (!isDeepStrictEqual(versions, [version])) throw unexpectedChange(after.path, ['provider', address, 'version']);
}
