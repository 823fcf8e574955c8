// The part of `pinner init` that adds the tasks and scripts to a Turborepo.
import type { Draft } from '../../engine/write/draft';
import type { Warning } from '../../model/report';
import type { SourceFile } from '../../model/text';
import { jsonAt } from '../../syntax/json';
import { manifestPath, Turborepo } from '../../workspace/turborepo/packages';
import { parseConfig, type RequiredSetting, withSettings } from '../../workspace/turborepo/required-settings';
import {
  CHECK_TASK,
  listCheckSettings,
  PIN_TASK,
  type Script,
  SCRIPTS,
  SHARED_TASK,
  uncachedTaskSettings,
} from '../../workspace/turborepo/tasks';
import type { Workspace } from '../../workspace/workspace';

function draftScripts(repository: Turborepo, folder: string, scripts: readonly Script[], draft: Draft): Warning[] {
  const file = repository.workspace.files.read(manifestPath(folder));
  if (!file) return [];
  // From Yarn 2 on, a package can run the root's binaries only through `run -T`.
  const isBerry = /^yarn@(?![01]\.)/.test(repository.readField('.', 'packageManager') ?? '');
  const launcher = isBerry && folder !== '.' ? 'run -T ' : '';
  const absent = scripts.filter((script) => repository.readField(folder, 'scripts', script) === undefined);
  const settings = absent.map((script): RequiredSetting => ({
    at: ['scripts', script],
    value: launcher + SCRIPTS[script],
  }));
  draft.write(file.path, withSettings(file, settings));
  return scripts
    .filter((script) => !absent.includes(script) && !repository.hasPinnerScript(folder, script))
    .map((script) => ({
      path: file.path,
      message: `the script ${script} is taken, and turbo will run it in pinner's place: rename it, and run \`pinner init\` again`,
    }));
}

function warnIfNotInstalled(repository: Turborepo): Warning[] {
  const isInstalled = ['dependencies', 'devDependencies'].some((group) =>
    ['pinner-core', 'nx-pinner'].some((name) => repository.readField('.', group, name) !== undefined),
  );
  const message = 'the scripts run `pinner`: add pinner-core to devDependencies, so that its version is hashed too';
  return isInstalled ? [] : [{ path: manifestPath('.'), message }];
}

/** Adds the missing tasks to `config` and the missing scripts to each package.json. It changes nothing else in them. */
export async function draftTurborepo(workspace: Workspace, config: SourceFile, draft: Draft): Promise<Warning[]> {
  const root = parseConfig(config);
  const { path } = config;
  if (jsonAt(root, 'pipeline')) return [{ path, message: 'no tasks were added: they need Turborepo 2' }];
  if (!workspace.files.read(manifestPath('.')))
    return [{ path, message: 'no tasks were added: they need a package.json' }];

  const repository = await Turborepo.open(workspace);
  const isSingle = !repository.hasMembers;
  // Without workspaces, turbo refuses every task whose name has a package in it.
  const tasks = isSingle
    ? [CHECK_TASK, PIN_TASK].flatMap(uncachedTaskSettings)
    : [...listCheckSettings(root), ...[PIN_TASK, `//#${PIN_TASK}`].flatMap(uncachedTaskSettings)];
  draft.write(path, withSettings(config, tasks));

  const members = [...repository.packages].filter((folder) => folder !== '.' && workspace.has(manifestPath(folder)));
  return [
    ...draftScripts(repository, '.', isSingle ? [CHECK_TASK, PIN_TASK] : [CHECK_TASK, SHARED_TASK, PIN_TASK], draft),
    ...members.flatMap((folder) => draftScripts(repository, folder, [CHECK_TASK, PIN_TASK], draft)),
    ...warnIfNotInstalled(repository),
  ];
}
