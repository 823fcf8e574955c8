import { Gunzip, unzipSync } from 'fflate';
import { parseTar } from 'nanotar';
import { messageOf, resolveError } from '../model/error';
import { LIMITS } from '../model/limits';
import { joinPath } from '../util/paths';

const SLICE_BYTES = 16 * 1024;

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

function readEntries(bytes: Uint8Array, wanted: RegExp): [string, Uint8Array | undefined][] {
  const magic = Buffer.from(bytes.subarray(0, 2)).toString('hex');
  if (magic === '1f8b') {
    return parseTar(gunzip(bytes), { filter: ({ name, type }) => type === 'file' && wanted.test(name) }).map(
      ({ name, data }) => [name, data],
    );
  }
  if (magic !== '504b') throw new Error('it is neither zip nor tar.gz');
  const fits = createSizeGuard();
  return Object.entries(
    unzipSync(bytes, { filter: ({ name, originalSize }) => wanted.test(name) && fits(originalSize) }),
  );
}

/** The text of each file in a zip or tar.gz archive whose path matches `wanted`. Nothing is written to disk. */
export function unpack(bytes: Uint8Array, wanted: RegExp): Map<string, string> {
  try {
    return new Map(readEntries(bytes, wanted).map(([name, data]) => [joinPath(name), new TextDecoder().decode(data)]));
  } catch (error) {
    throw resolveError(`the archive cannot be read: ${messageOf(error)}`, 'check the address', error);
  }
}
