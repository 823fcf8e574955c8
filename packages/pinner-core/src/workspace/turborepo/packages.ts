import type { Problem } from '../../model/error';
import type { SourceFile } from '../../model/text';
import { jsonAt, type JsonNode } from '../../syntax/json';
import { placeAt } from '../../syntax/lines';
import type { MemberGlobs } from '../../syntax/member-globs';
import { asString, dig, remember } from '../../util/collections';
import { ancestry, folderOf, joinPath, nameOf } from '../../util/paths';
import { rootMembers } from '../members';
import type { Workspace } from '../workspace';
import { turboConfigIn } from './detect';
import { holds, parseConfig } from './required-settings';
import { CHECK, checkSettings, type Script, SCRIPTS, SHARED } from './tasks';

const MANIFEST = 'package.json';
/** A package's own turbo.json replaces each of these, and does not add to it. */
const REPLACED_KEYS = ['extends', 'dependsOn', 'inputs', 'env'];

export const manifestPath = (folder: string): string => joinPath(folder, MANIFEST);

const inherits = ({ value, children }: JsonNode): boolean =>
  value === true || children?.[0]?.value === '$TURBO_EXTENDS$';

function parseManifest({ text }: SourceFile): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined; // Turbo refuses to start, and `init` names the fault when it edits the file.
  }
}

/** A workspace as Turborepo sees it: its packages, whether pinner ignores them or not, and their scripts. */
export class Turborepo {
  /** The folders of the packages. The root is one. */
  readonly packages: ReadonlySet<string>;
  /** False in a repository of one package. */
  readonly hasMembers: boolean;
  private readonly holders: ReadonlySet<string>;
  private readonly nearest = new Map<string, string>();

  private constructor(
    readonly workspace: Workspace,
    members: MemberGlobs,
  ) {
    this.hasMembers = members.included.length > 0;
    const folders = workspace.listed
      .filter((path) => path !== MANIFEST && nameOf(path) === MANIFEST && workspace.files.tree.locate(path))
      .map(folderOf);
    this.packages = new Set(['.', ...folders.filter(members.has)]);
    this.holders = new Set(folders.flatMap((folder) => ancestry(folderOf(folder))));
  }

  static async open(workspace: Workspace): Promise<Turborepo> {
    return new Turborepo(workspace, await rootMembers(workspace.files));
  }

  /** The package that a folder is, or lies in. */
  around(folder: string): string {
    return this.packages.has(folder) ? folder : remember(this.nearest, folder, () => this.around(folderOf(folder)));
  }

  /** Whether a package.json lies below a package's own. To turbo, a change there may be another package's. */
  holdsOthers(folder: string): boolean {
    return this.holders.has(folder);
  }

  /** A string of a package's package.json. */
  field(folder: string, ...keys: string[]): string | undefined {
    return asString(dig(this.workspace.files.parse(manifestPath(folder), parseManifest), ...keys));
  }

  /** Whether a package's script is pinner's. It may have a launcher before it, and flags after it. */
  runs(folder: string, script: Script): boolean {
    return ` ${this.field(folder, 'scripts', script)} `.includes(` ${SCRIPTS[script]} `);
  }

  /** What would let a check pass that should fail: the settings that are missing from the root's files. */
  missingSettings(): Problem[] {
    const file = turboConfigIn(this.workspace.files, '.') ?? { path: 'turbo.json', text: '{}' };
    const config = parseConfig(file);
    const lacks = (path: string, what: string): Problem => ({
      code: 'config',
      path,
      message: `pinner's tasks need ${what}`,
      hint: 'run `pinner init`',
    });
    return [
      ...checkSettings(config)
        .filter((setting) => !holds(config, setting))
        .map(({ at, ...wanted }) =>
          lacks(file.path, `${at.join('.')} ${'item' in wanted ? `to list ${wanted.item}` : `to be ${wanted.value}`}`),
        ),
      ...(this.runs('.', SHARED) ? [] : [lacks(MANIFEST, `the script "${SHARED}": "${SCRIPTS[SHARED]}"`)]),
    ];
  }

  /** The places where a package's own turbo.json takes away what the root's gives to its check. */
  overrides(folder: string): Problem[] {
    const file = folder === '.' ? undefined : turboConfigIn(this.workspace.files, folder);
    if (!file?.text.includes(CHECK)) return [];
    const task = jsonAt(parseConfig(file), 'tasks', CHECK);
    return REPLACED_KEYS.flatMap((key): Problem[] => {
      const node = jsonAt(task, key);
      if (!node || inherits(node)) return [];
      const message = `${key} replaces what ${CHECK} has from the root, so a cached pass could outlive a change`;
      const hint = key === 'extends' ? 'remove it' : 'remove it, or start the list with "$TURBO_EXTENDS$"';
      return [{ code: 'config', message, hint, ...placeAt(file, node.offset) }];
    });
  }
}
