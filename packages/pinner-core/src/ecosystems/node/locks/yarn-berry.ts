// The yarn.lock of yarn 2 and later. Each workspace has an entry that repeats its manifest's ranges.
import type { Edit, SourceFile } from '../../../model/text';
import { replace } from '../../../syntax/edits';
import { listChildren, Outline } from '../../../syntax/yaml/lockfile-outline';
import { once, remember } from '../../../util/collections';
import { isRange } from '../../../versioning/npm';
import { selectOverride } from '../overrides';
import { splitDescriptor } from '../specifier';
import { findRemoved, reportMissingMember, toMismatch } from './contradictions';
import type {
  Contradiction,
  Importer,
  Installed,
  InstallState,
  NativeLock,
  RenewalCommand,
  Request,
  SpecifierChange,
} from './lock';
import { type HeaderStyle, listEntryDependencies, type Rename, YarnEntries } from './yarn-entries';

const LONGEST_SIMPLE_KEY = 1024;

const quote = (text: string): string => (/^\w[^,[\]{}:#]*$/.test(text) ? text : JSON.stringify(text));

const HEADERS: HeaderStyle = {
  split: (key) => key.split(',').map((descriptor) => descriptor.trim()),
  format(descriptors, newline) {
    const key = quote(descriptors.join(', '));
    return key.length > LONGEST_SIMPLE_KEY ? `? ${key}${newline}:` : `${key}:`;
  },
  sortKey: (descriptors) => descriptors.join(', '),
};

/** Adds the implied `npm:` protocol to a range or a dist-tag. */
const withProtocol = (spec: string): string =>
  /^(?!v)[a-z0-9._-]+$/i.test(spec) || isRange(spec) ? `npm:${spec}` : spec;

/** The start of the descriptor of a patch that applies to `name@range`. */
const toPatchPrefix = (name: string, range: string): string =>
  `${name}@patch:${name}@${range.replace(/[%:#]/g, encodeURIComponent)}#`;

/** The descriptor of the package that a `patch:` range applies to. */
const parsePatchTarget = (range: string): string | undefined =>
  /^patch:([^#]*)/.exec(range)?.[1]?.replace(/%(25|3A|23)/g, decodeURIComponent);

export class YarnBerryLock implements NativeLock {
  readonly manager = 'yarn';
  readonly path: string;
  readonly format: string;
  readonly renewal: RenewalCommand = {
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

  findInstalled(request: Request): Installed | undefined {
    const { name, spec, override } = request;
    const entry = this.findDeclaration(request) && this.entries.get(`${name}@${withProtocol(override?.spec ?? spec)}`);
    if (!entry) return undefined;
    const resolved = entry.text('resolution');
    // The entry of a workspace has a placeholder for its version.
    return { version: resolved?.includes('@workspace:') ? undefined : entry.text('version'), resolved };
  }

  findContradictions(importer: Importer): Contradiction[] {
    if (!/ ([4-9]|10)$/.test(this.format) || !this.workspaces().has('.')) return [];
    const workspace = this.workspaces().get(importer.folder);
    if (!workspace) return reportMissingMember(importer);
    const changed = [...importer.requests].flatMap(([name, same]) => {
      const recorded = workspace.text('dependencies', name);
      // Yarn may write other kinds of specifier in a normal form.
      const isComparable = same.every(({ specifier, spec }) => specifier.kind === 'registry' && spec !== '');
      if (recorded !== undefined && (!isComparable || same.some((each) => this.findDeclaration(each)))) return [];
      return same.slice(-1).map((request) => toMismatch(request, recorded));
    });
    // `packageExtensions` can add a dependency to a workspace.
    const recorded = listChildren(workspace.get('dependencies'))
      .map(({ key }) => key.value)
      .filter((name) => !importer.yarnSettings.includes(name));
    return [...changed, ...findRemoved(importer, recorded)];
  }

  rewriteSpecifiers(changes: readonly SpecifierChange[], install: InstallState): string {
    const newRanges = new Map<Outline, string>();
    const edits = new Map<Outline | undefined, Edit[]>();
    for (const change of changes) {
      const line = this.findDeclaration(change);
      if (!line?.value) continue;
      // Yarn 4 writes the protocol here too, and the earlier ones do not.
      const range = line.value.value === withProtocol(change.spec) ? withProtocol(change.to) : change.to;
      newRanges.set(line, range);
      remember(edits, this.workspaces().get(change.importer), () => []).push(
        replace(this.path, line.value, quote(range)),
      );
    }
    const used = this.listUsedDescriptors(newRanges, install);
    const renames = changes.filter((change) => !change.override && this.findDeclaration(change));
    return this.entries.rewrite(
      renames.flatMap((change) => this.listRenames(change, used)),
      edits,
    );
  }

  /**
   * Yarn applies built-in patches to a few packages, such as typescript. A patch has a descriptor for each range of its
   * package, so those are renamed too.
   */
  private listRenames({ name, spec, to }: SpecifierChange, used: ReadonlySet<string>): Rename[] {
    const from = `${name}@${withProtocol(spec)}`;
    const stillUsed = used.has(from);
    const patches = this.builtinPatches().flatMap((descriptor) => {
      const format = [withProtocol, String].find((each) => descriptor.startsWith(toPatchPrefix(name, each(spec))));
      if (!format) return [];
      const rest = descriptor.slice(toPatchPrefix(name, format(spec)).length);
      return { from: descriptor, to: toPatchPrefix(name, format(to)) + rest, stillUsed };
    });
    return [{ from, to: `${name}@${withProtocol(to)}`, stillUsed }, ...patches];
  }

  private readonly builtinPatches = once(() =>
    this.entries.all.flatMap((entry) => this.entries.descriptors(entry)).filter((each) => each.includes('builtin<')),
  );

  private listUsedDescriptors(
    newRanges: ReadonlyMap<Outline, string>,
    { overrides, extensionDependencies }: InstallState,
  ): Set<string> {
    const used = new Set<string>();
    const use = (name: string, spec: string, owner?: string): void => {
      const range = selectOverride(overrides, 'yarn', { owner, name, spec })?.spec ?? spec;
      const [base, baseRange = ''] = splitDescriptor(parsePatchTarget(range) ?? `${name}@${range}`);
      used.add(`${base}@${withProtocol(baseRange)}`);
    };
    for (const [name, range] of extensionDependencies) use(name, range);
    for (const entry of this.entries.all) {
      const [owner] = splitDescriptor(entry.text('resolution') ?? '');
      for (const line of listEntryDependencies(entry))
        use(line.key.value, newRanges.get(line) ?? line.value?.value ?? '', owner);
    }
    return used;
  }

  /** The line of a workspace's entry that has this request's name and range. */
  private findDeclaration({ importer, name, spec }: Request): Outline | undefined {
    const line = this.workspaces().get(importer)?.get('dependencies', name);
    return line?.value && withProtocol(line.value.value) === withProtocol(spec) ? line : undefined;
  }
}
