// Warns if pinner is installed in a way that does not suit Turborepo.
import satisfies from 'semver/functions/satisfies';
import type { Warning } from '../../model/report';
import { manifestPath, type Turborepo } from '../../workspace/turborepo/packages';

const PACKAGES = ['pinner-core', 'nx-pinner'];
/** The first version whose `turbo prune` copies the tarball of a `file:` dependency. */
const COPIES_TARBALLS = '2.8.13';

export function warnAboutInstall(repository: Turborepo): Warning[] {
  const path = manifestPath('.');
  const [installed] = ['optionalDependencies', 'devDependencies', 'dependencies'].flatMap((group) =>
    PACKAGES.flatMap((name) => {
      const spec = repository.readField('.', group, name);
      return spec === undefined ? [] : [{ group, name, spec }];
    }),
  );
  if (!installed) {
    const message = 'the scripts run `pinner`: add pinner-core to devDependencies, so that its version is hashed too';
    return [{ path, message }];
  }

  const { group, name, spec } = installed;
  if (group === 'optionalDependencies' || !spec.startsWith('file:')) return [];
  const turbo = repository.readField('node_modules/turbo', 'version') ?? '';
  if (!satisfies(turbo, `<${COPIES_TARBALLS}`, { includePrerelease: true })) return [];
  const cause = `\`turbo prune\` ${turbo} leaves out ${spec}, so an install from its output fails`;
  return [
    { path, message: `${cause}: use turbo ${COPIES_TARBALLS} or later, or move ${name} to optionalDependencies` },
  ];
}
