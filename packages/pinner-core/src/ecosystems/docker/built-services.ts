// The image of a compose service that has a `build` is the name of what it builds.
import { isPinned, type Reference, skip } from '../../model/reference';
import { isOfficialImage } from '../../targets/image-name';
import { type BuildSettings, mergeBuilds } from './builds';
import { type Data, type Facts, listServicesAt } from './facts';

/** The files that compose reads without being told to. */
const DEFAULT_FILE = /(^|\/)(docker-)?compose(\.override)?\.ya?ml$/;

export class BuiltServices {
  /** By the key of each service, its own settings and those that it inherits. */
  private readonly settings: ReadonlyMap<string | undefined, readonly BuildSettings[]>;
  private readonly pulled: ReadonlySet<string>;

  constructor(files: readonly Facts[]) {
    const merged = mergeBuilds(files.flatMap(({ builds = [] }) => builds));
    this.settings = new Map(merged.map(({ settings }) => [settings[0]?.key, settings]));
    this.pulled = new Set(files.flatMap(({ pulledServices = [] }) => pulledServices));
  }

  /** Allows an image if every service that has it, directly or through an anchor, builds it. */
  allowIfBuilt(reference: Reference<Data>, facts: Facts): Reference<Data> {
    const keys = listServicesAt(facts, reference.span.start).map(({ key }) => key);
    const builders = keys.map((key) => this.settings.get(key)?.find(({ hasBuild }) => hasBuild)?.path);
    const [file] = builders;
    if (file === undefined || isPinned(reference) || builders.includes(undefined)) return reference;
    const allowed = skip(reference, 'allowed', `built by this repository, in ${file}`, [file]);
    // `[sources]` still checks a name that anyone could publish, and one that the service may ask the registry for.
    const repository = reference.source?.oci;
    const isLocal = repository === undefined || isOfficialImage(repository);
    return isLocal && keys.every((key) => this.isBuiltWhenUsed(key, reference.path))
      ? { ...allowed, source: undefined }
      : allowed;
  }

  /** A build in another file of the folder, such as compose.dev.yaml, applies only if a command line names that file. */
  private isBuiltWhenUsed(key: string, path: string): boolean {
    const isUsed = (each: BuildSettings): boolean =>
      each.key === key && (each.path === path || DEFAULT_FILE.test(each.path));
    return !this.pulled.has(key) && (this.settings.get(key)?.some(isUsed) ?? false);
  }
}
