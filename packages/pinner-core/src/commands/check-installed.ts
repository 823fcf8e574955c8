// `check --installed`: compares the downloaded modules and charts with what `pinning.deep` has recorded.
import { type Session, widenSession } from '../engine/scan/session';
import { InstalledDisk } from '../host/installed';
import { listDeepPins } from '../lock/contents';
import { usageError } from '../model/error';
import { referenceFinding } from '../model/finding';
import type { Report } from '../model/report';
import { groupBy, unique } from '../util/collections';
import { folderOf } from '../util/paths';

export async function checkInstalled(session: Session): Promise<Omit<Report, 'references'>> {
  const { workspace, scope, scanner, env } = session;
  if (!workspace.config.pinning.deep)
    throw usageError(
      '--installed compares with what pinning.deep records',
      'set `deep = true` under [pinning], and run `pinner pin`',
    );
  // A root installs the pins of the local modules that it calls, which may be in other projects.
  const scan = await scanner.scan(widenSession(session).scope.paths(), 'workspace');
  const downloaded = scan.references.filter(
    ({ reference: { source } }) => source?.kind === 'modules' || source?.kind === 'charts',
  );
  const recorded = listDeepPins(workspace.files, downloaded).flatMap(({ located, contents }) =>
    contents ? { located, reference: located.reference, contents } : [],
  );
  const covered = new Set(recorded.filter(({ located, reference }) => located.reader.installed?.covers(reference)));
  const files = new InstalledDisk(workspace.location.root, env);
  const folders = unique(scope.paths().map(folderOf));
  const compared = await Promise.all(
    [...groupBy(covered, ({ located }) => located.reader)].map(async ([reader, pins]) =>
      reader.installed?.compare({ files, folders, start: scope.folder, env, pins }),
    ),
  );
  const packages = compared.flatMap((each) => each ?? []);
  const byReference = groupBy(packages, ({ reference }) => reference);
  const absent = recorded.filter(({ reference }) => scope.has(reference.path) && !byReference.has(reference));
  if (packages.length === 0 && absent.some((pin) => covered.has(pin))) {
    throw usageError(
      'none of the recorded modules and charts is installed here',
      'run `tofu init`, `terraform init` or `helm dependency build` first',
    );
  }
  const findings = recorded.flatMap(({ located, reference }) =>
    (byReference.get(reference) ?? []).flatMap(({ path, difference }) => {
      // A plain update would also move the pin.
      const stay = located.target.compare ? ` --to ${reference.pin?.value}` : '';
      const hint = `remove it and install again; if it still differs, find out why, and \`pinner pin --update ${reference.name}${stay}\` records what is there now`;
      const site = { ...located, id: `${located.id}>${path}` };
      return difference === undefined
        ? []
        : referenceFinding(site, { kind: 'drift', message: `${path} ${difference}`, hint });
    }),
  );
  const warnings = absent.map((pin) => ({
    ...pin.located.place,
    message: covered.has(pin)
      ? 'not compared, since it is not installed'
      : 'not compared, since pinner does not know where its tool installs it',
  }));
  // `check` itself reports a reference that floats, and a pin without a record.
  const unrecorded = downloaded
    .filter(
      ({ reference, isInBaseline }) => scope.has(reference.path) && (reference.state !== 'pinnable' || isInBaseline),
    )
    .map(({ place }) => ({ ...place, message: 'not compared, since only a pin has a record in the lock' }));
  return { findings, warnings: [...warnings, ...unrecorded], installed: packages.length };
}
