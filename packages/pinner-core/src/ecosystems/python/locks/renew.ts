// When a locked version changes, only the tool can find the new hashes and dependencies.
import type { EditContext } from '../../../model/ecosystem';
import { PinnerError } from '../../../model/error';
import type { ToolRun } from '../../../model/ports/tools';
import { matchNewlines } from '../../../syntax/lines';
import { unique } from '../../../util/collections';
import { folderOf, joinPath } from '../../../util/paths';
import { contains, PEP440 } from '../../../versioning/pep440';
import type { Layout } from '../layout';
import { PYPROJECT, type Requirement } from '../manifest';
import { NativeLock, type Tool } from './native-lock';

/** Each command keeps the versions that need not change, and runs no build, script or plugin. */
const RUNS: Readonly<Record<Tool, Pick<ToolRun, 'args' | 'env'>>> = {
  uv: { args: ['lock', '--no-build', '--no-python-downloads'], env: { UV_FROZEN: 'false', UV_LOCKED: 'false' } },
  poetry: {
    args: ['lock', '--no-interaction', '--no-plugins'],
    // Poetry has no switch against builds. It builds in a virtual environment, so it is made unable to create one.
    env: { POETRY_VIRTUALENVS_CREATE: 'false', VIRTUALENV_CREATOR: 'none-since-pinner-builds-no-package' },
  },
  pdm: {
    args: ['lock', '--update-reuse', '--skip', ':all'],
    env: { PDM_ONLY_BINARY: ':all:', PDM_CHECK_UPDATE: 'false', PDM_USE_VENV: 'false', PDM_NON_INTERACTIVE: '1' },
  },
};

function collectToolFiles({ after }: EditContext, lock: NativeLock, folders: readonly string[]): Map<string, string> {
  const settings = joinPath(folderOf(lock.file.path), `${lock.tool}.toml`);
  const paths = [lock.file.path, settings, ...folders.map((folder) => joinPath(folder, PYPROJECT))];
  return new Map(paths.flatMap((path) => after.read(path) ?? []).map(({ path, text }) => [path, text]));
}

/** `pins` has the new version or commit of each requirement that this run rewrites. */
export async function renewLock(
  context: EditContext,
  layout: Layout,
  lock: NativeLock,
  pins: ReadonlyMap<Requirement, string>,
): Promise<void> {
  const { file, tool } = lock;
  const folders = unique([folderOf(file.path), ...lock.folders()]);
  const { args, env } = RUNS[tool];
  const results = await context.tools.run({
    commands: [tool],
    // Without this flag Poetry 1 updates everything. Poetry 2 rejects the flag, and so cannot change the lock's format.
    args: /^# .* by Poetry 1\./.test(file.text) ? [...args, '--no-update'] : args,
    env,
    files: collectToolFiles(context, lock, folders),
    folder: folderOf(file.path),
    collect: [file.path],
  });
  const text = matchNewlines(file, results.get(file.path) ?? '');
  const renewed = new NativeLock({ path: file.path, text });

  const direct = folders
    .flatMap((folder) => layout.readProject(folder) ?? [])
    .flatMap((each) => layout.listRequirements(each));
  // A requirement that the lock does not satisfy was edited by hand, and has to move as well.
  const unsatisfied = direct.filter((each) => lock.findVersions(each).length === 0);
  const changedNames = new Set([...pins.keys(), ...unsatisfied].map(({ name }) => name));
  for (const requirement of direct.filter(({ origin }) => origin.kind === 'index')) {
    const [before, after] = [lock.findVersions(requirement, ''), renewed.findVersions(requirement, '')];
    const pin = pins.get(requirement);
    const isAsAsked =
      pin === undefined
        ? changedNames.has(requirement.name) || before.length === 0 || before.join() === after.join()
        : before.length === 0 || after.some((version) => contains(PEP440.toExactConstraint(pin), version));
    if (isAsAsked) continue;
    const message = `\`${tool} lock\` would ${pin === undefined ? 'also ' : ''}take ${requirement.name} from ${before.join(' and ')} to ${after.join(' and ') || 'nothing'}`;
    const hint = `nothing was written; update ${requirement.name} too, or change pyproject.toml and run \`${tool} lock\` yourself`;
    throw new PinnerError({ code: 'lock', path: file.path, message, hint });
  }
  context.write(file.path, text);
}
