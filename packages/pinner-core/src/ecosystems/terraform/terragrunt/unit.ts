// What a unit or a stack file comes to once its includes are merged: its sources, generated files and dependencies.
import type { PinnerError } from '../../../model/error';
import type { Files } from '../../../model/files';
import type { Site } from '../../../model/reference';
import type { SourceFile } from '../../../model/text';
import { findAttribute, findBlocks, type HclAttribute } from '../../../syntax/hcl/tree';
import { once } from '../../../util/collections';
import { folderOf, joinPath } from '../../../util/paths';
import { type ModuleAddress, parseSource } from '../address';
import { attributeSpan, headerSpan } from '../extract';
import type { ModuleCall, SourcedCall } from '../module-call';
import { type Config, listAttributes } from './config';
import { Evaluation, type Start } from './evaluation';
import { findTerragruntCalls } from './extract';
import { getMember, isConstant, ROOT_MARK, toText, toWorkspacePath, UNKNOWN, type Value } from './values';

/** A `source`, as one unit evaluates it. */
export interface UnitSource {
  readonly unit: Unit;
  readonly config: Config;
  readonly call: SourcedCall;
  readonly value: Value;
  /** Both are undefined unless the source is known in full. */
  readonly text?: string;
  readonly address?: ModuleAddress;
  /** For a local source in the workspace. It may not exist. */
  readonly folder?: string;
}

/** A `generate` block, or a member of the `generate` attribute. */
export interface GeneratedFile {
  readonly site: Site;
  readonly settings: Value;
}

export const isComputed = ({ source }: ModuleCall): boolean => source?.value.literal() === undefined;

export class Unit {
  readonly evaluation: Evaluation;
  readonly config: Config;

  /** The included files that Terragrunt merges, and then the unit's own. A later one overrides an earlier one. */
  readonly listLayers = once((): Config[] => [
    ...this.config
      .listIncludes()
      .flatMap(({ config, isMerged }) => (isMerged && config.kind === 'config' ? config : [])),
    this.config,
  ]);

  /** The one `terraform` source that takes effect, or those of a stack's `unit` and `stack` blocks. */
  readonly listSources = once((): UnitSource[] => {
    const layers = this.listLayers().map((config) => ({
      config,
      calls: findTerragruntCalls(config.file, config.body),
    }));
    const { config = this.config, calls = [] } = layers.findLast((each) => each.calls.length > 0) ?? {};
    return calls.map((call) => this.evaluateSource(config, call));
  });

  /** `parent` is the stack's block that generates this unit. Throws if the file does not parse. */
  constructor(
    private readonly files: Files,
    readonly file: SourceFile,
    readonly start: Start,
    readonly parent?: UnitSource,
  ) {
    this.evaluation = new Evaluation(files, start);
    this.config = this.evaluation.open(file, { folder: start.folder, isIncluded: start.folder === undefined });
  }

  /** The file that pinner must start from to find this unit: its own, or that of its outermost stack. */
  get entry(): string {
    return this.parent?.unit.entry ?? this.file.path;
  }

  /** The `terraform` source. */
  get source(): UnitSource | undefined {
    return this.listSources().find(({ call }) => call.block.type === 'terraform');
  }

  /** A file that the unit includes or reads, and that does not parse. */
  findError(): PinnerError | undefined {
    const included = this.config.listIncludes().map(({ config }) => config);
    const values = [...included, ...this.listLayers().flatMap((config) => config.listLocals())];
    return values.flatMap((each) => (each.kind === 'unknown' && each.error) || [])[0];
  }

  listGeneratedFiles(): GeneratedFile[] {
    const byName = new Map<string, GeneratedFile>();
    for (const config of this.listLayers()) {
      const { file, body } = config;
      for (const block of findBlocks(body, 'generate')) {
        const site = { name: block.labels[0] ?? '', path: file.path, span: headerSpan(block) };
        byName.set(site.name, { site, settings: config.toObject(block.attributes) });
      }
      const attribute = findAttribute(body.attributes, 'generate');
      if (!attribute) continue;
      const value = config.evaluate(attribute);
      for (const name of value.kind === 'object' ? value.members.keys() : ['generate']) {
        const site = { name, path: file.path, span: attributeSpan(attribute) };
        byName.set(name, { site, settings: getMember(value, name) });
      }
    }
    return [...byName.values()].filter(({ settings }) => !isConstant(getMember(settings, 'disable'), true));
  }

  /** The folders of the units that `dependency` and `dependencies` blocks name. */
  listDependencies(): string[] {
    const values = this.listLayers().flatMap((config) =>
      config.body.blocks.flatMap(({ type, attributes }) => {
        if (type === 'dependency') return config.read(attributes, 'config_path') ?? [];
        const paths = type === 'dependencies' ? config.read(attributes, 'paths') : undefined;
        return paths?.kind === 'list' ? paths.items : [];
      }),
    );
    return values
      .flatMap((value) => toText(value) ?? [])
      .flatMap((text) => toWorkspacePath(this.start.folder, text) ?? [])
      .map((path) => (/\.hcl(\.json)?$/.test(path) ? folderOf(path) : path));
  }

  /** Where a stack puts the unit or the stack of one of its blocks. */
  findGeneratedFolder({ config, call: { block } }: UnitSource): string | undefined {
    const path = toText(config.read(block.attributes, 'path'));
    const isPlain = isConstant(config.read(block.attributes, 'no_dot_terragrunt_stack'), true);
    if (path === undefined) return undefined;
    return toWorkspacePath(this.start.folder, joinPath(isPlain ? '.' : '.terragrunt-stack', path));
  }

  /** Evaluates the rest of the configuration, and records all of it as used, except `followed`. */
  useEverythingBut(followed: ReadonlySet<HclAttribute>): void {
    for (const config of this.listLayers()) {
      const blocks = config.body.blocks.filter(({ type }) => type !== 'locals');
      for (const attribute of listAttributes({ ...config.body, blocks }))
        if (!followed.has(attribute)) this.evaluation.use(config.evaluate(attribute), config.describe(attribute));
    }
    // A local that nothing reads still runs its commands.
    for (const config of this.evaluation.listConfigs()) config.listLocals();
  }

  private evaluateSource(config: Config, call: SourcedCall): UnitSource {
    const value = config.read(call.block.attributes, 'source') ?? UNKNOWN;
    const base = { unit: this, config, call, value };
    const text = toText(value);
    if (text === undefined) return base;
    const address = text.includes(ROOT_MARK)
      ? { kind: 'local' as const, path: text.replace(/\?.*/s, '') }
      : parseSource(config.file.path, text);
    if (address.kind !== 'local') return { ...base, text, address };
    // A nested stack's relative source starts at the folder that it was copied from.
    const from = call.block.type === 'terraform' ? this.start.folder : (this.start.copyOf ?? this.start.folder);
    const path = text.lastIndexOf(ROOT_MARK) > 1 ? undefined : toWorkspacePath(from, address.path);
    const stored = path && this.evaluation.toStoredPath(path);
    return { ...base, text, address, folder: stored && (this.files.realPath(stored) ?? stored) };
  }
}
