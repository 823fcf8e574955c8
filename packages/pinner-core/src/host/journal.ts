import { existsSync } from 'node:fs';
import { join } from 'node:path';

/** Exists at the workspace root only while a run may write, or after one was killed. */
export const RUN_FOLDER = '.pinner-run';

/** Lists the files of a write in progress. While it exists, the tree may be partly old and partly new. */
export const JOURNAL = `${RUN_FOLDER}/journal.json`;

/** The writer keeps a file's old and new text beside it while it writes, and a killed run leaves those copies. */
export const isWriterCopy = (path: string): boolean => path.endsWith('.pinner-old') || path.endsWith('.pinner-new');

export const hasUnfinishedWrite = (root: string): boolean => existsSync(join(root, JOURNAL));
