// Verifies each edited file with a second parser, which shares no code with the one that located the edits.
import { isDeepStrictEqual } from 'node:util';
import type { PinChange } from '../../model/ecosystem';
import { PinnerError, toProblems } from '../../model/error';
import type { SourceFile } from '../../model/text';
import { isJson } from '../../syntax/hcl/edit';
import { parseWithHashiCorp } from '../../syntax/hcl/hashicorp-parser';
import { parseJson } from '../../syntax/json';
import { asArray, dig, isRecord } from '../../util/collections';
import type { Data } from './data';
import { isTestFile } from './files';

interface Difference {
  readonly keys: readonly string[];
  readonly value: unknown;
}

/** The leaves that differ, each with its new value. Array indexes are left out of the keys. */
function findDifferences(before: unknown, after: unknown, keys: readonly string[] = []): Difference[] {
  if (isDeepStrictEqual(before, after)) return [];
  if (
    Array.isArray(after) &&
    (before === undefined || Array.isArray(before)) &&
    after.length >= asArray(before).length
  ) {
    return after.flatMap((item, index) => findDifferences(asArray(before)[index], item, keys));
  }
  if (!isRecord(after) || (before !== undefined && !isRecord(before))) return [{ keys, value: after }];
  return Object.keys({ ...before, ...after }).flatMap((key) =>
    findDifferences(dig(before, key), dig(after, key), [...keys, key]),
  );
}

function isCausedBy({ reference, pin }: PinChange<Data>, { keys, value }: Difference): boolean {
  if (typeof value !== 'string') return false;
  const path = keys.join(' ');
  if (reference.data.kind === 'provider') {
    const { addAs } = reference.data;
    if (path === `terraform required_providers ${addAs} source`) return value === reference.name;
    return /^(terraform required_providers \S+( version)?|provider \S+ version)$/.test(path) && value === pin.value;
  }
  const call = isTestFile(reference.path) ? `run ${reference.name} module` : `module ${reference.name}`;
  if (path === `${call} version`) return value === pin.value;
  const sources = [call, 'terraform', `unit ${reference.name}`, `stack ${reference.name}`].map(
    (block) => `${block} source`,
  );
  return sources.includes(path) && value.includes(pin.digest ?? pin.value);
}

async function parse(file: SourceFile): Promise<unknown> {
  if (!isJson(file)) return parseWithHashiCorp(file);
  parseJson(file); // Unlike `JSON.parse`, it throws a `PinnerError` with the place of a syntax error.
  return JSON.parse(file.text);
}

/** Throws unless the file still parses, and differs in nothing but the pins of `changes`. */
export async function proveEdit(
  before: SourceFile,
  after: SourceFile,
  changes: readonly PinChange<Data>[],
): Promise<void> {
  const hint = 'nothing was written; pin it by hand';
  const old = await parse(before);
  const edited = await parse(after).catch((error: unknown) => {
    throw new PinnerError(
      toProblems(error).map((problem) => ({
        ...problem,
        message: `pinning would break this file: ${problem.message}`,
        hint,
      })),
    );
  });
  const unexpected = findDifferences(old, edited).find(
    (difference) => !changes.some((change) => isCausedBy(change, difference)),
  );
  if (unexpected)
    throw new PinnerError({
      code: 'write',
      path: after.path,
      message: `pinning would also change ${unexpected.keys.join('.')}`,
      hint,
    });
}
