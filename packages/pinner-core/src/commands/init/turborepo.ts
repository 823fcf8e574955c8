// The part of `pinner init` that adds the tasks and scripts to a Turborepo.
import { createSession, type Session } from '../../engine/scan/session';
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
import { findPackagesWithOwnChecks } from '../turbo-owner';
import { warnAboutInstall } from './turborepo-install';

function warnOfTakenScripts(repository: Turborepo, folder: string, scripts: readonly Script[]): Warning[] {
  return scripts
    .filter((script) => repository.readField(folder, 'scripts', script) !== undefined)
    .filter((script) => !repository.hasPinnerScript(folder, script))
    .map((script) => ({
      path: manifestPath(folder),
      message: `a script named ${script} already exists, and turbo will run it in pinner's place: rename it, and run \`pinner init\` again`,
    }));
}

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
  return warnOfTakenScripts(repository, folder, scripts);
}

/**
 * Adds the missing tasks to `config`, and the missing scripts to the root and to each package that has something of its
 * own to check. It changes nothing else in those files.
 */
export async function draftTurborepo(before: Session, config: SourceFile, draft: Draft): Promise<Warning[]> {
  const { workspace } = before;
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

  // A drafted lock can name a file in another package, which hands its project to the shared task.
  const after = createSession(await workspace.withTexts(new Map(draft.texts)), before.options);
  const withOwnChecks = await findPackagesWithOwnChecks(after, repository);
  const members = [...repository.packages].filter((folder) => folder !== '.' && workspace.has(manifestPath(folder)));
  return [
    ...draftScripts(repository, '.', isSingle ? [CHECK_TASK, PIN_TASK] : [CHECK_TASK, SHARED_TASK, PIN_TASK], draft),
    ...members.flatMap((folder) =>
      withOwnChecks.has(folder)
        ? draftScripts(repository, folder, [CHECK_TASK, PIN_TASK], draft)
        : warnOfTakenScripts(repository, folder, [CHECK_TASK, PIN_TASK]),
    ),
    ...warnAboutInstall(repository),
  ];
}
