import { homedir } from 'node:os';

export type Environment = Readonly<Record<string, string | undefined>>;

export const homeFolder = (env: Environment): string => env.HOME ?? env.USERPROFILE ?? homedir();

/** The day in UTC, as `YYYY-MM-DD`. */
export const today = (): string => new Date().toISOString().slice(0, 10);
