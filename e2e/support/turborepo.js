// A scratch Turborepo, run by the real turbo.
import { mkdirSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { scratch } from '../../testing/jest.mjs';
import { CHECKOUT, PINNER } from '../../testing/workspace.mjs';

export const QUIET = { TURBO_TELEMETRY_DISABLED: '1', TURBO_NO_UPDATE_NOTIFIER: '1', DO_NOT_TRACK: '1' };

const LINKS = {
  '.bin/pinner': PINNER,
  'pinner-core': join(CHECKOUT, 'packages/pinner-core'),
};

export const manifest = (data) => `${JSON.stringify(data, null, 2)}\n`;

export const stack = (version, more = '') =>
  `module "net" {\n  source  = "fernlab/net/aws"\n  version = "${version}"\n}\n${more}`;

export const call = (source, name = 'local') => `module "${name}" {\n  source = "${source}"\n}\n`;

export function turborepo(files, env) {
  const repo = scratch(
    {
      'package.json': manifest({ name: 'repo', packageManager: 'npm@11.0.0', workspaces: ['packages/*'] }),
      'package-lock.json': manifest({ name: 'repo', lockfileVersion: 3, packages: { '': { name: 'repo' } } }),
      'turbo.json': manifest({ tasks: { build: {} } }),
      '.gitignore': 'node_modules\n.turbo\n',
      '~/.npmrc': 'update-notifier=false\n',
      ...files,
    },
    { ...QUIET, ...env },
  );
  for (const [name, target] of Object.entries(LINKS)) {
    const link = repo.path(`node_modules/${name}`);
    mkdirSync(dirname(link), { recursive: true });
    symlinkSync(target, link);
  }
  return repo;
}

/** `ran` and `cached` name the tasks as turbo's log does: `web:pin-check`, and `//:pin-check` for the root. */
export async function turbo(repo, args, env) {
  const result = await repo.run(join(CHECKOUT, 'node_modules/.bin/turbo'), args, { env });
  const tasks = (state) => [...result.output.matchAll(new RegExp(`^(\\S+): cache (?:${state})`, 'gm'))];
  const names = (state) =>
    tasks(state)
      .map(([, name]) => name)
      .sort();
  return { ...result, ran: names('miss|bypass'), cached: names('hit') };
}
