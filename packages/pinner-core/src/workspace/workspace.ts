import { relative, resolve } from 'node:path';
import { Disk, readText, toPosix, type Tree } from '../host/disk';
import type { Environment } from '../host/environment';
import { listFiles, listTrackedFiles } from '../host/listing';
import { Overlay } from '../host/overlay';
import { CONFIG_FILE, type Location } from '../host/root';
import { TrackedTree } from '../host/tracked';
import type { Config } from '../model/config';
import { PinnerError } from '../model/error';
import type { Warning } from '../model/report';
import { groupBy, once, unique } from '../util/collections';
import { pathsMatcher } from '../util/glob';
import { parseSettings, type Settings } from './config';
import { FileStore, toSourceFile } from './files';
import { findProjects, type Projects } from './projects';

/** `configFile` is an absolute path. If given, it is read instead of the root's pinner.toml. */
export async function readSettings(
  root: string,
  configFile: string | undefined,
  files = new FileStore(new Disk(root)),
): Promise<Settings> {
  if (configFile === undefined) return parseSettings(files.read(CONFIG_FILE) ?? { path: CONFIG_FILE, text: '' });
  const path = toPosix(relative(root, configFile));
  const text = readText(resolve(configFile), path);
  if (text === undefined)
    throw new PinnerError({ code: 'config', path, message: 'no such file', hint: 'check --config' });
  return parseSettings(toSourceFile(path, text));
}

/** What git and the disk have, before any settings apply. */
interface Checkout {
  readonly tree: Tree;
  /** Every file that git tracks or would add, before `ignore`. Sorted. */
  readonly listed: readonly string[];
  /** Those of the listed files that a sparse checkout leaves out. They are read, but nothing is reported in them. */
  readonly absent: ReadonlySet<string>;
  readonly warnings: readonly Warning[];
  /** Throws if the run has needed a file that a partial clone lacks. */
  assertAllWasRead(): void;
}

async function openCheckout({ root, inGit, index }: Location, env: Environment): Promise<Checkout> {
  const { paths, isSparse, warnings = [] } = index ? listTrackedFiles(root, index) : await listFiles(root, inGit, env);
  const disk = new Disk(root);
  const sparse = isSparse ? new (await import('../host/sparse')).SparseTree(disk, env) : undefined;
  const absent = sparse?.absent ?? new Set<string>();
  const message = 'this is a sparse checkout, and the files outside it are not checked';
  return {
    tree: index ? new TrackedTree(sparse ?? disk, root, index) : (sparse ?? disk),
    listed: paths,
    absent,
    assertAllWasRead: () => sparse?.assertAllWasRead(),
    warnings: absent.size > 0 ? [...warnings, { message }] : warnings,
  };
}

/** A snapshot of a repository: its settings, its files and its projects. */
export class Workspace {
  private readonly byProject = once(() => groupBy(this.paths, (path) => this.projects.forFile(path)));
  private readonly discovered = once(() => new Set(this.paths));

  private constructor(
    readonly location: Location,
    readonly settings: Settings,
    readonly checkout: Checkout,
    /** The discovered files: the listed ones without those that `ignore` matches. Sorted. */
    readonly paths: readonly string[],
    readonly files: FileStore,
    readonly projects: Projects,
  ) {}

  static async open(location: Location, env: Environment, configFile?: string): Promise<Workspace> {
    const checkout = await openCheckout(location, env);
    const settings = await readSettings(location.root, configFile, new FileStore(checkout.tree));
    return Workspace.assemble(location, settings, checkout);
  }

  /** Opens a workspace with the given settings instead of reading its pinner.toml. */
  static async openWithSettings(location: Location, env: Environment, settings: Settings): Promise<Workspace> {
    return Workspace.assemble(location, settings, await openCheckout(location, env));
  }

  private static async assemble(location: Location, settings: Settings, checkout: Checkout): Promise<Workspace> {
    const { tree, listed } = checkout;
    const ignored = pathsMatcher(settings.config.ignore, { below: true });
    const paths = listed.filter((path) => !ignored(path));
    const files = new FileStore(tree, paths, listed, settings.config.pinning.trust_exact);
    return new Workspace(location, settings, checkout, paths, files, await findProjects(paths, files));
  }

  get config(): Config {
    return this.settings.config;
  }

  get listed(): readonly string[] {
    return this.checkout.listed;
  }

  has(path: string): boolean {
    return this.discovered().has(path);
  }

  listProjectFiles(project: string): readonly string[] {
    return this.byProject().get(project) ?? [];
  }

  /** The same files with different settings. */
  withSettings(settings: Settings): Promise<Workspace> {
    return Workspace.assemble(this.location, settings, this.checkout);
  }

  /** The workspace as it would be after writing these files. An undefined text removes its file. */
  withTexts(texts: ReadonlyMap<string, string | undefined>): Promise<Workspace> {
    const listed = unique([...this.listed, ...texts.keys()]).sort();
    return Workspace.assemble(this.location, this.settings, {
      ...this.checkout,
      listed,
      tree: new Overlay(this.files.tree, texts),
    });
  }
}
