import { resolve } from 'node:path';
import { type Command, InvalidArgumentError, Option } from 'commander';
import type { AuditOptions, CheckOptions, PinOptions } from '../model/options';
import type { Status } from '../model/report';
import { STATUS_STYLES } from '../report/listing';
import { type Format, FORMATS } from '../report/render';
import { showProgress, type Terminal } from './terminal';

export interface Flags {
  readonly path?: string;
  readonly config?: string;
  readonly ecosystem?: string[];
  readonly projectOnly?: boolean;
  readonly base?: string;
  readonly offline?: boolean;
  readonly dryRun?: boolean;
  readonly format: Format;
  readonly update?: boolean | string;
  readonly to?: string;
  readonly latest?: boolean;
  readonly minAge?: string;
  readonly nextWave?: boolean;
  readonly installed?: boolean;
  readonly key?: string;
  readonly prove?: boolean;
  readonly keepGoing?: boolean;
  readonly trackedOnly?: boolean;
  readonly all?: boolean;
  readonly baseline?: boolean;
  readonly fix?: boolean;
  readonly turbo?: boolean | 'package' | 'shared';
  readonly outdated?: boolean;
  readonly verify?: boolean;
  readonly verbose?: boolean;
  readonly status?: Status[];
  readonly summary?: boolean;
}

const commaList = (text: string, earlier: string[] = []): string[] => [
  ...earlier,
  ...text
    .split(',')
    .map((name) => name.trim())
    .filter(Boolean),
];

export function statusList(text: string, earlier?: string[]): string[] {
  const statuses = commaList(text, earlier);
  if (statuses.length > 0 && statuses.every((status) => Object.hasOwn(STATUS_STYLES, status))) return statuses;
  throw new InvalidArgumentError(`The statuses are ${Object.keys(STATUS_STYLES).join(', ')}.`);
}

/** The flags that every command takes, before or after its name. */
export function addCommonFlags(program: Command): Command {
  return program
    .option('--path <dir>', 'act as if started in this folder')
    .option('--config <file>', 'read this file in place of pinner.toml')
    .option('--ecosystem <a,b>', 'narrow the enabled ecosystems', commaList)
    .option('--project-only', 'leave out nested projects')
    .option('--tracked-only', 'leave out the files that git does not track')
    .option('--base <ref>', "also apply this commit's policy (default: PINNER_BASE)")
    .option('--offline', 'ask no host; fail where only a registry could answer')
    .option('--dry-run', 'print the changes as a diff, and write nothing')
    .option('--verbose', 'list every finding, reference and warning, instead of grouping many')
    .addOption(new Option('--format <format>', 'how to print the result').choices(FORMATS).default('text'));
}

/** The absolute path of the folder that the command acts on. */
export const targetFolder = ({ path = '.' }: Flags, { cwd }: Terminal): string => resolve(cwd, path);

export function optionsOf(flags: Flags, terminal: Terminal): PinOptions & AuditOptions & CheckOptions {
  const { ecosystem, config, key, format, fix, turbo, verbose, status, summary, ...rest } = flags;
  const path = targetFolder(flags, terminal);
  return {
    ...rest,
    path,
    config: config && resolve(path, config),
    ecosystems: ecosystem,
    env: terminal.env,
    onProgress: (progress) => showProgress(progress, terminal),
  };
}
