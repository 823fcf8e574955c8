/** The keys of a JSON pointer that has lost its first slash. */
export const splitPointerKeys = (keys: string | undefined): string[] =>
  keys?.split('/').map((key) => key.replaceAll('~1', '/').replaceAll('~0', '~')) ?? [];

export const splitPointer = (pointer: string): string[] => splitPointerKeys(pointer).slice(1);
