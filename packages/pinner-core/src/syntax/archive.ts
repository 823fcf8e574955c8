import { Gunzip, unzipSync } from 'fflate';
import { unpackTar } from 'modern-tar';
import { messageOf, resolveError } from '../model/error';
import { LIMITS } from '../model/limits';
import { sha256 } from '../util/digest';
import { joinPath, leavesWorkspace } from '../util/paths';

const SLICE_BYTES = 16 * 1024;
const TAR_BLOCK_BYTES = 512;

function createSizeGuard(): (bytes: number) => boolean {
  let total = 0;
  return (bytes) => {
    if ((total += bytes) > LIMITS.responseBytes)
      throw new Error(`it unpacks to more than ${LIMITS.responseBytes >> 20} MB`);
    return true;
  };
}

function gunzip(bytes: Uint8Array): Uint8Array {
  const [chunks, fits] = [[] as Uint8Array[], createSizeGuard()];
  const stream = new Gunzip((chunk) => fits(chunk.length) && chunks.push(chunk));
  for (let at = 0; at < bytes.length; at += SLICE_BYTES)
    stream.push(bytes.subarray(at, at + SLICE_BYTES), at + SLICE_BYTES >= bytes.length);
  return new Uint8Array(Buffer.concat(chunks));
}

const hasMagic = (bytes: Uint8Array, offset: number, magic: string): boolean =>
  Buffer.from(bytes.subarray(offset, offset + magic.length)).toString('latin1') === magic;

/** Go reads a tar archive that ends without the two closing blocks of zeros, and the library does not. */
const withEndMarker = (tar: Uint8Array): Uint8Array =>
  tar.length % TAR_BLOCK_BYTES === 0 ? new Uint8Array(Buffer.concat([tar], tar.length + 2 * TAR_BLOCK_BYTES)) : tar;

/** Throws for an entry that would be written outside the folder, and when there are too many. */
function createEntryGuard(): (name: string) => true {
  let count = 0;
  return (name) => {
    if (++count > LIMITS.archiveFiles) throw new Error(`it has more than ${LIMITS.archiveFiles} entries`);
    const path = name.replaceAll('\\', '/');
    if (leavesWorkspace(path) || path.split('/').includes('..')) throw new Error(`the path ${name} leaves its folder`);
    return true;
  };
}

async function readEntries(bytes: Uint8Array): Promise<[string, Uint8Array | undefined][]> {
  const [isGzip, isAllowed] = [hasMagic(bytes, 0, '\x1f\x8b'), createEntryGuard()];
  if (isGzip || hasMagic(bytes, 257, 'ustar')) {
    const entries = await unpackTar(withEndMarker(isGzip ? gunzip(bytes) : bytes), {
      strict: true,
      filter: ({ name, type }) => isAllowed(name) && type !== 'directory',
    });
    return entries.map(({ header, data }) => [header.name, data]);
  }
  if (!hasMagic(bytes, 0, 'PK')) throw new Error('it is not zip, tar or tar.gz');
  const fits = createSizeGuard();
  return Object.entries(
    unzipSync(bytes, { filter: ({ name, originalSize }) => isAllowed(name) && fits(originalSize) }),
  );
}

export interface Unpacked {
  /** The text of each wanted file, by path. */
  readonly texts: ReadonlyMap<string, string>;
  /** The SHA-256 of every file, by path. */
  readonly hashes: ReadonlyMap<string, string>;
}

/**
 * Reads a zip, tar or tar.gz archive. A link in a tar archive is an empty file, as it is for Terraform. Nothing is
 * written to disk.
 */
export async function unpack(bytes: Uint8Array, wanted: RegExp): Promise<Unpacked> {
  try {
    const [texts, hashes] = [new Map<string, string>(), new Map<string, string>()];
    for (const [name, data = new Uint8Array()] of await readEntries(bytes)) {
      if (name.endsWith('/')) continue;
      const path = joinPath('.', name);
      hashes.set(path, sha256(data));
      if (wanted.test(path)) texts.set(path, new TextDecoder().decode(data));
    }
    return { texts, hashes };
  } catch (error) {
    throw resolveError(`the archive cannot be read: ${messageOf(error)}`, 'check the address', error);
  }
}
