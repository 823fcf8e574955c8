// The yarn.lock of yarn 2 and later. Each workspace has an entry that repeats its manifest's ranges.
import type { Edit, SourceFile } from '../../../model/text';
import { replace } from '../../../syntax/edits';
import { Outline } from '../../../syntax/yaml/lockfile-outline';
import { once, remember } from '../../../util/collections';
import { isRange } from '../../../versioning/npm';
import { overrideFor } from '../overrides';
import { splitDescriptor } from '../specifier';
import type { Installed, NativeLock, Renewal, Request, Restatement, Surroundings } from './lock';
import { dependenciesOf, type HeaderStyle, type Rename, YarnEntries } from './yarn-entries';

const LONGEST_SIMPLE_KEY = 1024;

const quote = (text: string): string => (/^\w[^,[\]{}:#]*$/.test(text) ? text : JSON.stringify(text));

const HEADERS: HeaderStyle = {
  split: (key) => key.split(',').map((descriptor) => descriptor.trim()),
  spell(descriptors, newline) {
    const key = quote(descriptors.join(', '));
    return key.length > LONGEST_SIMPLE_KEY ? `? ${key}${newline}:` : `${key}:`;
  },
  sortKey: (descriptors) => descriptors.join(', '),
};

/** A range or a dist-tag gets the protocol that it implies. */
const normal = (spec: string): string => (/^(?!v)[a-z0-9._-]+$/i.test(spec) || isRange(spec) ? `npm:${spec}` : spec);

/** How a range starts the descriptor of a patch over it. */
const patchOf = (name: string, range: string): string =>
  `${name}@patch:${name}@${range.replace(/[%:#]/g, encodeURIComponent)}#`;

/** The descriptor that a `patch:` range is laid over. */
const patched = (range: string): string | undefined =>
  /^patch:([^#]*)/.exec(range)?.[1]?.replace(/%(25|3A|23)/g, decodeURIComponent);

export class YarnBerryLock implements NativeLock {
  readonly manager = 'yarn';
  readonly path: string;
  readonly format: string;
  readonly renewal: Renewal = {
    args: (fromGit) => (fromGit.length > 0 ? undefined : ['install', '--mode=update-lockfile']),
    env: { YARN_ENABLE_IMMUTABLE_INSTALLS: 'false', YARN_ENABLE_SCRIPTS: 'false', YARN_ENABLE_TELEMETRY: 'false' },
    settings: ['.yarnrc.yml', '.yarn/{releases,plugins}/**/*js'],
  };
  private readonly entries: YarnEntries;
  /** By folder. */
  private readonly workspaces = once(
    () =>
      new Map(
        this.entries.all
          .filter(({ key }) => key.value.includes('@workspace:'))
          .map((entry) => [(entry.text('resolution') ?? entry.key.value).split('@workspace:')[1], entry]),
      ),
  );

  constructor(file: SourceFile) {
    const root = Outline.parse(file);
    this.path = file.path;
    this.format = `yarn berry, version ${root.text('__metadata', 'version')}`;
    this.entries = new YarnEntries(file, root, HEADERS);
  }

  installed(request: Request): Installed | undefined {
    const { name, spec, override } = request;
    const entry = this.declared(request) && this.entries.get(`${name}@${normal(override?.spec ?? spec)}`);
    if (!entry) return undefined;
    const resolved = entry.text('resolution');
    // The entry of a workspace has a placeholder for its version.
    return { version: resolved?.includes('@workspace:') ? undefined : entry.text('version'), resolved };
  }

  restate(changes: readonly Restatement[], surroundings: Surroundings): string {
    const restated = new Map<Outline, string>();
    const edits = new Map<Outline | undefined, Edit[]>();
    for (const change of changes) {
      const line = this.declared(change);
      if (!line?.value) continue;
      // Yarn 4 writes the protocol here too, and the earlier ones do not.
      const range = line.value.value === normal(change.spec) ? normal(change.to) : change.to;
      restated.set(line, range);
      remember(edits, this.workspaces().get(change.importer), () => []).push(
        replace(this.path, line.value, quote(range)),
      );
    }
    const used = this.descriptorsInUse(restated, surroundings);
    const renames = changes.filter((change) => !change.override && this.declared(change));
    return this.entries.rewrite(
      renames.flatMap((change) => this.renamesOf(change, used)),
      edits,
    );
  }

  /** Yarn lays patches of its own over a few packages, such as typescript, and each has an entry for every range. */
  private renamesOf({ name, spec, to }: Restatement, used: ReadonlySet<string>): Rename[] {
    const from = `${name}@${normal(spec)}`;
    const stillUsed = used.has(from);
    const patches = this.builtinPatches().flatMap((descriptor) => {
      const spell = [normal, String].find((each) => descriptor.startsWith(patchOf(name, each(spec))));
      if (!spell) return [];
      const rest = descriptor.slice(patchOf(name, spell(spec)).length);
      return { from: descriptor, to: patchOf(name, spell(to)) + rest, stillUsed };
    });
    return [{ from, to: `${name}@${normal(to)}`, stillUsed }, ...patches];
  }

  private readonly builtinPatches = once(() =>
    this.entries.all.flatMap((entry) => this.entries.descriptors(entry)).filter((each) => each.includes('builtin<')),
  );

  private descriptorsInUse(restated: ReadonlyMap<Outline, string>, { overrides, added }: Surroundings): Set<string> {
    const used = new Set<string>();
    const use = (name: string, spec: string, owner?: string): void => {
      const range = overrideFor(overrides, 'yarn', { owner, name, spec })?.spec ?? spec;
      const [base, baseRange = ''] = splitDescriptor(patched(range) ?? `${name}@${range}`);
      used.add(`${base}@${normal(baseRange)}`);
    };
    for (const [name, range] of added) use(name, range);
    for (const entry of this.entries.all) {
      const [owner] = splitDescriptor(entry.text('resolution') ?? '');
      for (const line of dependenciesOf(entry))
        use(line.key.value, restated.get(line) ?? line.value?.value ?? '', owner);
    }
    return used;
  }

  /** The line of a workspace's entry that repeats this very request. */
  private declared({ importer, name, spec }: Request): Outline | undefined {
    const line = this.workspaces().get(importer)?.get('dependencies', name);
    return line?.value && normal(line.value.value) === normal(spec) ? line : undefined;
  }
}
