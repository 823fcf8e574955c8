// HashiCorp's own parser, compiled to WebAssembly. It is slow to load and gives no ranges, so it only verifies edits.
import { messageOf, PinnerError } from '../../model/error';
import type { SourceFile } from '../../model/text';

/** The file as JSON data, in which each block is an array of bodies under its type and labels. */
export async function parseWithHashiCorp({ path, text }: SourceFile): Promise<Record<string, unknown>> {
  const { parse } = await import('@cdktf/hcl2json');
  try {
    return await parse('file', text);
  } catch (error) {
    const [, line, column, cause = messageOf(error)] =
      /file:(\d+),(\d+)[\d,-]*: ([^\n]*?)\]?$/m.exec(messageOf(error)) ?? [];
    const place = line === undefined ? { path } : { path, line: Number(line), column: Number(column) };
    throw new PinnerError(
      {
        code: 'parse',
        message: `not valid HCL: ${cause}`,
        hint: 'fix the file',
        ...place,
      },
      { cause: error },
    );
  }
}
