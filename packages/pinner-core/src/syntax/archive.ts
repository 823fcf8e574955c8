import { Gunzip, unzipSync } from 'fflate';
import { unpackTar } from 'modern-tar';
import { messageOf, resolveError } from '../model/error';
import { LIMITS } from '../model/limits';
import { joinPath } from '../util/paths';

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

async function readEntries(bytes: Uint8Array, wanted: RegExp): Promise<[string, Uint8Array | undefined][]> {
  const isGzip = hasMagic(bytes, 0, '\x1f\x8b');
  if (isGzip || hasMagic(bytes, 257, 'ustar')) {
    const entries = await unpackTar(withEndMarker(isGzip ? gunzip(bytes) : bytes), {
      strict: true,
      filter: ({ name }) => wanted.test(name),
    });
    return entries.map(({ header, data }) => [header.name, data]);
  }
  if (!hasMagic(bytes, 0, 'PK')) throw new Error('it is not zip, tar or tar.gz');
  const fits = createSizeGuard();
  return Object.entries(
    unzipSync(bytes, { filter: ({ name, originalSize }) => wanted.test(name) && fits(originalSize) }),
  );
}

/**
 * The text of each file in a zip, tar or tar.gz archive whose path matches `wanted`. A link in a tar archive is an
 * empty file, as it is for Terraform. Nothing is written to disk.
 */
export async function unpack(bytes: Uint8Array, wanted: RegExp): Promise<Map<string, string>> {
  try {
    const entries = await readEntries(bytes, wanted);
    return new Map(entries.map(([name, data]) => [joinPath('.', name), new TextDecoder().decode(data)]));
  } catch (error) {
    throw resolveError(`the archive cannot be read: ${messageOf(error)}`, 'check the address', error);
  }
}
