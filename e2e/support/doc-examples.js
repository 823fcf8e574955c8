// The examples of the manual, so that a test runs the very text that users copy.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { CHECKOUT } from '../../testing/workspace.mjs';

/** The text of each code block of a page. */
export const readCodeBlocks = (page) =>
  [...readFileSync(join(CHECKOUT, page), 'utf8').matchAll(/^```\w+\n(.*?)^```/gms)].map(([, text]) => text);
