import { PinnerError } from '../../../model/error';
import { folderOf } from '../../../util/paths';
import { describeCommand } from '../../shared/stale-lock';
import type { NativeLock } from './native-lock';

/** A lock that was not valid before this run cannot be kept valid. */
export function staleLockError({ file, tool }: NativeLock, cause: string): PinnerError {
  const hint = `${describeCommand(`${tool} lock`, folderOf(file.path))}, then \`pinner pin\` again`;
  return new PinnerError({ code: 'lock', path: file.path, message: `the lock is out of date: ${cause}`, hint });
}
