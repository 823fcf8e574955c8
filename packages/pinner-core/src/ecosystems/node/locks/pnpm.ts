// pnpm-lock.yaml, versions 5 to 9.
import type { Edit, SourceFile } from '../../../model/text';
import { applyEdits, replace } from '../../../syntax/edits';
import { parseError } from '../../../syntax/lines';
import { listChildren, Outline, type OutlineScalar } from '../../../syntax/yaml/lockfile-outline';
import { findHighest } from '../../../versioning/dialect';
import { NPM_DIALECT } from '../../../versioning/npm';
import { SECTIONS } from '../manifest';
import { findRemoved, listEffectiveRequests, OPTIONAL_FIRST, reportMissingMember, toMismatch } from './contradictions';
import type { Contradiction, Importer, Installed, NativeLock, RenewalCommand, Request, SpecifierChange } from './lock';

interface Recorded {
  readonly specifier?: OutlineScalar;
  readonly version?: string;
}

/** The version in `1.2.3(peer@4.0.0)` and `1.2.3_peer@4.0.0`, also after an alias's `name@`, `/name@` or `/name/`. */
const VERSION = /^(?:\/?(?:@[^/]+\/)?[^/@:(]+?[@/])??(\d+\.\d+\.\d+[^(_/]*)(?:[(_]|$)/;

/** pnpm quotes only what YAML would misread. */
const quote = (text: string): string =>
  /^\w/.test(text) && !/: | #/.test(text) ? text : `'${text.replaceAll("'", "''")}'`;

export class PnpmLock implements NativeLock {
  readonly manager = 'pnpm';
  readonly path: string;
  readonly format: string;
  readonly renewal: RenewalCommand = {
    args: () => ['install', '--lockfile-only', '--ignore-scripts', '--no-frozen-lockfile'],
    env: { npm_config_update_notifier: 'false' },
    settings: ['.pnpmfile.{cjs,mjs}'],
  };
  private readonly root: Outline;

  constructor(private readonly file: SourceFile) {
    this.path = file.path;
    this.root = Outline.parse(file);
    const version = this.root.text('lockfileVersion');
    if (version === undefined) throw parseError(file, 0, 'the lock has no lockfileVersion', 'run `pnpm install`');
    this.format = `lockfileVersion ${parseInt(version)}`;
  }

  findInstalled(request: Request): Installed | undefined {
    if (this.omits(request)) return this.findInstalledByOverride(request);
    const { specifier, version } = this.readRecorded(request);
    // Under an override, pnpm records the override's specifier in place of the package's own.
    if (version === undefined || (specifier?.value !== request.spec && !request.override)) return undefined;
    return { version: VERSION.exec(version)?.[1], resolved: version.split('(')[0] };
  }

  /** pnpm compares specifiers as text. A pnpmfile can change any of them first. */
  findContradictions(importer: Importer): Contradiction[] {
    if (!/ [569]$/.test(this.format) || importer.hasPnpmfile || this.root.get('pnpmfileChecksum')) return [];
    if (!importer.isPackage) return this.findChangedCatalogEntries(importer);
    const { folder, peers } = importer;
    const project = this.findProject(folder);
    if (!project) return reportMissingMember(importer);
    const changed = listEffectiveRequests(importer, OPTIONAL_FIRST).flatMap((request) => {
      const { name, spec, override } = request;
      if (override || spec.startsWith('link:')) return [];
      const recorded = this.readDependency(folder, name).specifier?.value;
      return recorded !== undefined && [spec, peers[name]].includes(recorded) ? [] : toMismatch(request, recorded);
    });
    // `packageExtensions` can add a dependency to a member.
    const sections = this.root.get('packageExtensionsChecksum') ? [] : SECTIONS;
    const recorded = sections.flatMap((section) => listChildren(project.get(section))).map(({ key }) => key.value);
    return [...changed, ...findRemoved(importer, recorded), ...this.findChangedOverrides(importer)];
  }

  omits(request: Request): boolean {
    return request.inCatalog && this.readRecorded(request).version === undefined;
  }

  listVersions(name: string): string[] {
    return listChildren(this.root.get('packages'))
      .map(({ key }) => key.value)
      .filter((key) => [`${name}@`, `/${name}@`, `/${name}/`].some((start) => key.startsWith(start)))
      .flatMap((key) => VERSION.exec(key)?.[1] ?? []);
  }

  rewriteSpecifiers(changes: readonly SpecifierChange[]): string {
    const edits = changes.flatMap((change): Edit[] => {
      const own = change.override ? [] : [this.readRecorded(change).specifier];
      const derived = change.derivedOverrides.flatMap(({ keys: [key = ''], name }) => [
        this.root.get('overrides', key)?.value,
        ...this.importers().flatMap((importer) => this.findOverriddenSpecifiers(importer, name, key)),
      ]);
      return [...own, ...derived].flatMap((word) =>
        word?.value === change.spec ? replace(this.path, word, quote(change.to)) : [],
      );
    });
    return applyEdits(this.file, edits);
  }

  private findChangedCatalogEntries({ requests }: Importer): Contradiction[] {
    return [...requests.values()].flat().flatMap((request) => {
      const recorded = this.readRecorded(request).specifier?.value;
      return recorded === undefined || recorded === request.spec ? [] : toMismatch(request, recorded);
    });
  }

  /** Versions of pnpm differ in which files they read overrides from, so one that the lock lacks does not count. */
  private findChangedOverrides(importer: Importer): Contradiction[] {
    const own = listEffectiveRequests(importer, OPTIONAL_FIRST);
    const expand = (spec: string): string => own.find(({ name }) => spec === `$${name}`)?.spec ?? spec;
    return listChildren(this.root.get('overrides')).flatMap(({ key, value }) => {
      const specs = importer.overrides.filter(({ keys }) => keys[0] === key.value).map(({ spec }) => expand(spec));
      if (!value || specs.length === 0 || specs.some((spec) => spec === value.value || /^(catalog:|\$)/.test(spec)))
        return [];
      return { name: key.value, cause: `it overrides ${key.value} with ${value.value}, not ${specs[0]}` };
    });
  }

  /** A catalog entry that only an override uses is recorded as that override's value. */
  private findInstalledByOverride({ name, spec }: Request): Installed | undefined {
    const overrides = listChildren(this.root.get('overrides'));
    if (!overrides.some(({ key, value }) => key.value.includes(name) && value?.value === spec)) return undefined;
    return { version: findHighest(NPM_DIALECT, this.listVersions(name), spec) };
  }

  /** The specifier that an override without a parent has put into an importer. */
  private findOverriddenSpecifiers(importer: string, name: string, key: string): (OutlineScalar | undefined)[] {
    return key.replace(/^\*\*\//, '') === name ? [this.readDependency(importer, name).specifier] : [];
  }

  private importers(): string[] {
    return [...(this.root.get('importers')?.children.keys() ?? ['.'])];
  }

  private readRecorded({ inCatalog, section, importer, name }: Request): Recorded {
    if (!inCatalog) return this.readDependency(importer, name);
    const entry = this.root.get('catalogs', section, name);
    return { specifier: entry?.get('specifier')?.value, version: entry?.text('version') };
  }

  private findProject(importer: string): Outline | undefined {
    return this.root.get('importers', importer) ?? (importer === '.' ? this.root : undefined);
  }

  /** A package that is in two sections of a manifest is in just one of the lock. */
  private readDependency(importer: string, name: string): Recorded {
    const project = this.findProject(importer);
    const entry = SECTIONS.map((section) => project?.get(section, name)).find(Boolean);
    return {
      specifier: (entry?.get('specifier') ?? project?.get('specifiers', name))?.value,
      version: entry?.text('version') ?? entry?.value?.value,
    };
  }
}
