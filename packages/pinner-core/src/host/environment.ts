import { homedir } from 'node:os';

export type Environment = Readonly<Record<string, string | undefined>>;

/** On Windows, Go's and Python's tools pass over the HOME that Git Bash sets. */
export const homeFolder = ({ HOME, USERPROFILE }: Environment): string =>
  (process.platform === 'win32' ? USERPROFILE : undefined) ?? HOME ?? USERPROFILE ?? homedir();

/** The day in UTC, as `YYYY-MM-DD`. */
export const today = (): string => new Date().toISOString().slice(0, 10);
