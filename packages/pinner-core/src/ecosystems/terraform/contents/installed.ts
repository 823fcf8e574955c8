// Compares what `init` has put into .terraform/modules with what the lock records.
import { posix } from 'node:path';
import { type Contents, type RecordedUse, shortenCommit, showUse } from '../../../model/contents';
import type { InstalledContext, InstalledPackage, RecordedPin } from '../../../model/ecosystem';
import type { InstalledFiles } from '../../../model/ports/installed';
import type { Pin } from '../../../model/reference';
import { jsonValue, parseJson } from '../../../syntax/json';
import { asArray, asString, dig, groupBy, once } from '../../../util/collections';
import { folderOf, isDotPath, joinPath, leavesWorkspace } from '../../../util/paths';
import { MODULE_DIALECT } from '../../../versioning/terraform';
import { parseModuleAddress } from '../address';
import type { Data } from '../data';

const MAX_NAMED_FILES = 3;

/** An entry of modules.json. `key` is the labels of the calls that lead to it, joined by dots. */
interface Entry {
  readonly key: string;
  readonly source: string;
  readonly version?: string;
  readonly folder: string;
}

/** What the lock has for an entry. `contents` is absent if the pin's record has no such call. */
interface Expected {
  readonly pin: RecordedPin<Data>;
  readonly contents?: Contents;
  readonly version?: string;
  /** For a module that a remote module calls: the way to it. */
  readonly chain: readonly RecordedUse[];
  /** The key of the entry that `contents` describes. */
  readonly key: string;
}

const isLocal = ({ key, source }: Entry): boolean => key === '' || parseModuleAddress(source).kind === 'local';

/** The modules of one root. */
class Installation {
  private readonly entries: ReadonlyMap<string, Entry>;
  /** By key, the commit of each package that is a clone. A second call of a package gets a copy without .git. */
  private readonly clones = once(async () => {
    const clones = new Map<string, string>();
    for (const entry of this.entries.values()) {
      const commit = isLocal(entry) ? undefined : await this.files.readCommit(this.toPackageFolder(entry.key));
      if (commit !== undefined) clones.set(entry.key, commit);
    }
    return clones;
  });

  constructor(
    private readonly files: InstalledFiles,
    private readonly root: string,
    private readonly folder: string,
    private readonly pins: ReadonlyMap<string, readonly RecordedPin<Data>[]>,
  ) {
    const path = joinPath(folder, 'modules.json');
    const text = files.readText(path);
    const listed = asArray(dig(text === undefined ? undefined : jsonValue(parseJson({ path, text })), 'Modules')).map(
      (each): Entry => {
        const [key = '', source = '', dir = '', version] = ['Key', 'Source', 'Dir', 'Version'].map((name) =>
          asString(dig(each, name)),
        );
        return { key, source, version, folder: dir };
      },
    );
    this.entries = new Map(listed.filter(({ key }) => /^[^/\\]*$/.test(key)).map((entry) => [entry.key, entry]));
  }

  async compare(): Promise<InstalledPackage[]> {
    const packages: InstalledPackage[] = [];
    for (const entry of [...this.entries.values()].filter((each) => !isLocal(each))) {
      const expected = this.findExpected(entry);
      if (!expected) continue;
      const difference = await this.findDifference(entry, expected);
      const chain = expected.chain.length > 0 ? `, for ${expected.chain.map(showUse).join(' > ')}` : '';
      packages.push({
        reference: expected.pin.reference,
        path: this.toPackageFolder(entry.key),
        difference: difference && difference + chain,
      });
    }
    return packages;
  }

  private toPackageFolder(key: string): string {
    return joinPath(this.folder, key);
  }

  /** Undefined for a call that is gone, floats or is exempt, and for all that is below it. */
  private findExpected({ key, source, version: installed }: Entry): Expected | undefined {
    const labels = key.split('.');
    const above = labels.map((_, depth) => this.entries.get(labels.slice(0, depth).join('.')));
    const remote = above.findLast((entry) => entry && !isLocal(entry));
    if (!remote) {
      const caller = above.at(-1) && joinPath(this.root, above.at(-1)?.folder ?? '.');
      // main.tf and main.tofu may both have the call, and each tool reads one of them.
      const calls = this.pins.get(`${caller} ${labels.at(-1)}`) ?? [];
      const isInstalled = ({ value = '', digest = value }: Partial<Pin> = {}): boolean =>
        value === installed || source.includes(digest);
      const pin = calls.find(({ reference }) => isInstalled(reference.pin)) ?? calls[0];
      const version = pin?.reference.data.kind === 'registry' ? pin.reference.pin?.value : undefined;
      return pin && { pin, contents: pin.contents, version, chain: [], key };
    }
    const parent = this.findExpected(remote);
    if (!parent?.contents || parent.contents.unread !== undefined) return undefined;
    const name = key.slice(parent.key.length + 1);
    const uses = parent.contents.uses?.filter(({ kind }) => kind === 'modules') ?? [];
    const use = uses.find((each) => each.name === name);
    if (!use && uses.some((each) => name.startsWith(`${each.name}.`))) return undefined;
    return {
      pin: parent.pin,
      contents: use,
      version: use?.resolved,
      chain: use ? [...parent.chain, use] : parent.chain,
      key,
    };
  }

  private async findDifference(entry: Entry, { contents, version }: Expected): Promise<string | undefined> {
    if (!contents) return `is ${entry.source}, which the lock does not record`;
    if (
      version !== undefined &&
      !MODULE_DIALECT.satisfies(entry.version ?? '', MODULE_DIALECT.toExactConstraint(version))
    )
      return `is ${entry.version === undefined ? entry.source : `version ${entry.version}`}, and the lock has ${version}`;
    const folder = this.toPackageFolder(entry.key);
    const used = leavesWorkspace(entry.folder) ? entry.folder : joinPath(this.root, entry.folder);
    if (leavesWorkspace(posix.relative(folder, used)))
      return `is not in use: modules.json names ${entry.folder} instead`;
    const { commit, digest, digestWithoutDotfiles } = contents;
    if (commit !== undefined) return this.compareCheckout(entry, commit);
    const found = digest && this.files.digestFolder(folder);
    if (found === digest || (found !== undefined && found === digestWithoutDotfiles)) return undefined;
    return found === undefined ? 'is missing' : `has other content: its digest is ${found}, and the lock has ${digest}`;
  }

  private async compareCheckout({ key, source }: Entry, commit: string): Promise<string | undefined> {
    const clones = await this.clones();
    const isCopy = !clones.has(key);
    const toAddress = (text = ''): string => text.replace(/(?<!:|:\/)\/\/[^?]*/, '');
    const original = isCopy
      ? ([...clones.keys()].find((each) => clones.get(each) === commit) ??
        [...clones.keys()].find((each) => toAddress(this.entries.get(each)?.source) === toAddress(source)))
      : key;
    const found = original === undefined ? undefined : clones.get(original);
    if (original === undefined || found !== commit.toLowerCase())
      return `is ${found === undefined ? 'no git clone' : `at the commit ${shortenCommit(found)}`}, and the lock has the commit ${shortenCommit(commit)}`;
    const folder = this.toPackageFolder(key);
    const changed = (await this.files.listChanges(folder, this.toPackageFolder(original), commit)).filter(
      (path) => !(isCopy && isDotPath(path) && this.files.readBytes(joinPath(folder, path)) === undefined),
    );
    const more = changed.length > MAX_NAMED_FILES ? ` and ${changed.length - MAX_NAMED_FILES} more` : '';
    return changed.length > 0
      ? `has other content than its commit: ${changed.slice(0, MAX_NAMED_FILES).join(', ')}${more}`
      : undefined;
  }
}

export async function compareInstalledModules({
  files,
  folders,
  start,
  env,
  pins,
}: InstalledContext<Data>): Promise<InstalledPackage[]> {
  const byCall = groupBy(pins, ({ reference: { path, name } }) => `${folderOf(path)} ${name}`);
  const data = (env.TF_DATA_DIR || '.terraform').replaceAll('\\', '/');
  const isAbsolute = /^(\/|\w:)/.test(data);
  const packages: InstalledPackage[] = [];
  // One absolute folder can hold the modules of only one root.
  for (const root of isAbsolute ? [start] : folders) {
    const folder = isAbsolute ? joinPath(data, 'modules') : joinPath(root, data, 'modules');
    packages.push(...(await new Installation(files, root, folder, byCall).compare()));
  }
  return packages;
}
