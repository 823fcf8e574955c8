import type { Problem } from '../../model/error';
import type { SourceFile } from '../../model/text';
import { jsonAt, type JsonNode } from '../../syntax/json';
import { placeAt } from '../../syntax/lines';
import type { MemberGlobs } from '../../syntax/member-globs';
import { asString, dig, remember } from '../../util/collections';
import { tryParseJson } from '../../util/json';
import { ancestry, folderOf, joinPath, nameOf } from '../../util/paths';
import { readRootMembers } from '../members';
import type { Workspace } from '../workspace';
import { readTurboConfig } from './detect';
import { hasSetting, parseConfig } from './required-settings';
import { CHECK_TASK, globalInputSetting, listCheckSettings, type Script, SCRIPTS, SHARED_TASK } from './tasks';

const MANIFEST = 'package.json';
/** In a package's own turbo.json, each of these keys overrides the root's value instead of adding to it. */
const REPLACED_KEYS = ['extends', 'dependsOn', 'inputs', 'env'];

export const manifestPath = (folder: string): string => joinPath(folder, MANIFEST);

const inherits = ({ value, children }: JsonNode): boolean =>
  value === true || children?.[0]?.value === '$TURBO_EXTENDS$';

/** With a broken manifest Turbo refuses to start, and `init` reports the error when it edits the file. */
const parseManifest = ({ text }: SourceFile): unknown => tryParseJson(text);

/** A workspace as Turborepo sees it: its packages, including those that pinner ignores, and their scripts. */
export class Turborepo {
  /** The folders of the packages, including the root. */
  readonly packages: ReadonlySet<string>;
  /** False in a single-package repository. */
  readonly hasMembers: boolean;
  private readonly foldersAbovePackages: ReadonlySet<string>;
  private readonly nearest = new Map<string, string>();

  private constructor(
    readonly workspace: Workspace,
    members: MemberGlobs,
  ) {
    this.hasMembers = members.included.length > 0;
    const folders = workspace.listed
      .filter((path) => path !== MANIFEST && nameOf(path) === MANIFEST && workspace.files.tree.realPath(path))
      .map(folderOf);
    this.packages = new Set(['.', ...folders.filter(members.has)]);
    this.foldersAbovePackages = new Set(folders.flatMap((folder) => ancestry(folderOf(folder))));
  }

  static async open(workspace: Workspace): Promise<Turborepo> {
    return new Turborepo(workspace, await readRootMembers(workspace.files));
  }

  /** The nearest package at or above a folder. */
  findPackage(folder: string): string {
    return this.packages.has(folder)
      ? folder
      : remember(this.nearest, folder, () => this.findPackage(folderOf(folder)));
  }

  /** Whether there is another package.json below a package. Turbo may attribute a change there to that package. */
  hasNestedPackages(folder: string): boolean {
    return this.foldersAbovePackages.has(folder);
  }

  /** Reads a string field of a package's package.json. */
  readField(folder: string, ...keys: string[]): string | undefined {
    return asString(dig(this.workspace.files.parse(manifestPath(folder), parseManifest), ...keys));
  }

  /** Whether a package's script runs pinner's command. A launcher may come before the command, and flags after it. */
  hasPinnerScript(folder: string, script: Script): boolean {
    return ` ${this.readField(folder, 'scripts', script)} `.includes(` ${SCRIPTS[script]} `);
  }

  /** Whether a change to pinner.toml selects every package under `--affected`. */
  isConfigGlobal(): boolean {
    const config = parseConfig(this.readRootConfig());
    return hasSetting(config, globalInputSetting(config));
  }

  /** The required settings that the root's turbo.json and package.json lack. Without them a check can wrongly pass. */
  findMissingSettings(): Problem[] {
    const file = this.readRootConfig();
    const config = parseConfig(file);
    const toProblem = (path: string, what: string): Problem => ({
      code: 'config',
      path,
      message: `pinner's tasks need ${what}`,
      hint: 'run `pinner init`',
    });
    return [
      ...listCheckSettings(config)
        .filter((setting) => !hasSetting(config, setting))
        .map(({ at, ...wanted }) =>
          toProblem(
            file.path,
            `${at.join('.')} ${'item' in wanted ? `to list ${wanted.item}` : `to be ${wanted.value}`}`,
          ),
        ),
      ...(this.hasPinnerScript('.', SHARED_TASK)
        ? []
        : [toProblem(MANIFEST, `the script "${SHARED_TASK}": "${SCRIPTS[SHARED_TASK]}"`)]),
    ];
  }

  /** The places where a package's own turbo.json overrides a setting that its check must inherit from the root. */
  findOverrides(folder: string): Problem[] {
    const file = folder === '.' ? undefined : readTurboConfig(this.workspace.files, folder);
    if (!file?.text.includes(CHECK_TASK)) return [];
    const task = jsonAt(parseConfig(file), 'tasks', CHECK_TASK);
    return REPLACED_KEYS.flatMap((key): Problem[] => {
      const node = jsonAt(task, key);
      if (!node || inherits(node)) return [];
      const message = `${key} replaces what ${CHECK_TASK} has from the root, so a cached pass could outlive a change`;
      const hint = key === 'extends' ? 'remove it' : 'remove it, or start the list with "$TURBO_EXTENDS$"';
      return [{ code: 'config', message, hint, ...placeAt(file, node.offset) }];
    });
  }

  private readRootConfig(): SourceFile {
    return readTurboConfig(this.workspace.files, '.') ?? { path: 'turbo.json', text: '{}' };
  }
}
