// One Terragrunt file, as one unit sees it. The same shared file can give each unit other values.
import type { SourceFile } from '../../../model/text';
import { type Expression, parseExpression } from '../../../syntax/hcl/expression';
import { findAttribute, findBlocks, type HclAttribute, type HclBlock, type HclBody } from '../../../syntax/hcl/tree';
import { groupBy, once, remember } from '../../../util/collections';
import { folderOf } from '../../../util/paths';
import { BUILTINS, mergeObjects } from './builtins';
import { evaluate, type Scope, toUnknown } from './evaluate';
import type { Evaluation } from './evaluation';
import { callPathFunction, type PathContext } from './path-functions';
import { getMember, type ObjectValue, toText, UNKNOWN, type Unknown, type Value } from './values';

export interface Include {
  readonly block: HclBlock;
  readonly config: Config | Unknown;
  /** False for `merge_strategy = "no_merge"`, which only exposes the file. */
  readonly isMerged: boolean;
  /** True for a strategy that also merges nested objects. */
  readonly isDeep: boolean;
}

export interface Placement {
  /** See `PathContext.folder`. */
  readonly folder?: string;
  /** Set for an included file. */
  readonly isIncluded?: boolean;
}

const expressions = new WeakMap<HclAttribute, Expression>();

type Member = readonly [name: string, read: () => Value];

/** The attributes of a body and of its blocks, at any depth. */
export const listAttributes = ({ attributes, blocks }: HclBody): HclAttribute[] => [
  ...attributes,
  ...blocks.flatMap(listAttributes),
];

const toObject = (members: Iterable<Member>, isOpen = false): ObjectValue => ({
  kind: 'object',
  members: new Map(members),
  isOpen,
});

export class Config {
  readonly kind = 'config';
  private readonly values = new Map<HclAttribute, Value>();
  private includes?: readonly Include[];

  private readonly locals = once(() =>
    this.toObject(findBlocks(this.body, 'locals').flatMap(({ attributes }) => attributes)),
  );

  /** What `read_terragrunt_config` and an exposed `include` give. All but the locals are merged with the includes. */
  readonly toValue = once((): Value => {
    const includes = this.listIncludes().filter(({ isMerged }) => isMerged);
    const layers = [...includes.map(({ config }) => config), this].map((each) =>
      each.kind === 'config' ? each.toSections() : each,
    );
    const merge = (name: string): Value => {
      const use = (value: Value): void => this.evaluation.use(value, this.describe({ name }));
      const values = layers.flatMap((each) =>
        each.kind === 'unknown' || each.members.has(name) ? getMember(each, name) : [],
      );
      const last = values.at(-1) ?? UNKNOWN;
      if (values.length === 1 || last.kind === 'string') return last;
      return includes.some(({ isDeep }) => isDeep) ? toUnknown({ use }, values) : mergeObjects(values, use);
    };
    const names = layers.flatMap((each) => (each.kind === 'object' ? [...each.members.keys()] : []));
    return toObject([...names.map((name) => [name, once(() => merge(name))] as const), ['locals', this.locals]], true);
  });

  /** This file's own part of `toValue`. */
  private readonly toSections = once((): ObjectValue => {
    const { body } = this;
    const [terraform] = findBlocks(body, 'terraform');
    const generate = findBlocks(body, 'generate').map(
      ({ labels: [label = ''], attributes }) => [label, once(() => this.toObject(attributes))] as const,
    );
    return toObject([
      ...this.listBlockMembers(body.blocks.filter(({ type }) => type !== 'include')),
      ['generate', once(() => toObject(generate))],
      ...(terraform ? [['terraform', once(() => toObject(this.listMembers(terraform)))] as const] : []),
      ...this.toObject(body.attributes).members,
    ]);
  });

  constructor(
    private readonly evaluation: Evaluation,
    readonly file: SourceFile,
    readonly body: HclBody,
    readonly placement: Placement,
  ) {}

  /** Undefined if there is no such attribute. */
  read(attributes: readonly HclAttribute[], name: string): Value | undefined {
    const attribute = findAttribute(attributes, name);
    return attribute && this.evaluate(attribute);
  }

  evaluate(attribute: HclAttribute): Value {
    return remember(this.values, attribute, () => {
      // Cache a placeholder first, so that a local that refers to itself does not recurse.
      this.values.set(attribute, UNKNOWN);
      const expression = remember(expressions, attribute, () => parseExpression(this.file, attribute));
      return this.evaluation.nested(() => evaluate(this.createScope(attribute), expression));
    });
  }

  /** Terragrunt evaluates every local, used or not. */
  listLocals(): Value[] {
    return [...this.locals().members.values()].map((member) => member());
  }

  /** Terragrunt refuses an `include` in an included file. */
  listIncludes(): readonly Include[] {
    if (this.includes) return this.includes;
    this.includes = [];
    const blocks = this.placement.isIncluded ? [] : findBlocks(this.body, 'include');
    return (this.includes = blocks.map((block) => {
      const strategy = toText(this.read(block.attributes, 'merge_strategy')) ?? 'shallow';
      const path = this.read(block.attributes, 'path') ?? UNKNOWN;
      const config = this.evaluation.load(path, this.placement.folder, true);
      return { block, config, isMerged: strategy !== 'no_merge', isDeep: strategy.startsWith('deep') };
    }));
  }

  /** How a message names an attribute of this file. */
  describe({ name }: { readonly name: string }): string {
    return `\`${name}\` in ${this.file.path}`;
  }

  toObject(attributes: readonly HclAttribute[]): ObjectValue {
    return toObject(attributes.map((attribute) => [attribute.name, () => this.evaluate(attribute)]));
  }

  private listMembers({ attributes, blocks }: HclBody): Member[] {
    return [...this.listBlockMembers(blocks), ...this.toObject(attributes).members];
  }

  /** Blocks such as `remote_state` are not followed, so whoever reads one uses all that is in it. */
  private listBlockMembers(blocks: readonly HclBlock[]): Member[] {
    return [...groupBy(blocks, ({ type }) => type)].map(([name, all]) => {
      const use = (value: Value): void => this.evaluation.use(value, this.describe({ name }));
      const listValues = (): Value[] => all.flatMap(listAttributes).map((each) => this.evaluate(each));
      return [name, once(() => toUnknown({ use }, listValues()))];
    });
  }

  private readVariable(name: string): Value {
    if (name === 'local') return this.locals();
    if (name === 'values') return this.evaluation.values;
    if (name !== 'include') return UNKNOWN;
    const exposed = toObject(
      this.listIncludes().map(({ block, config }) => [
        block.labels[0] ?? '',
        () => (config.kind === 'config' ? config.toValue() : config),
      ]),
    );
    return exposed.members.size === 1 && exposed.members.has('') ? getMember(exposed, '') : exposed;
  }

  private findIncludeFolder(label?: string): string | undefined {
    if (this.placement.isIncluded) return folderOf(this.file.path);
    const includes = this.listIncludes();
    if (includes.length === 0) return this.placement.folder;
    const { config } = includes.find(({ block }) => includes.length === 1 || block.labels[0] === label) ?? {};
    return config?.kind === 'config' ? folderOf(config.file.path) : undefined;
  }

  private createScope(attribute: HclAttribute): Scope {
    const { evaluation, file, placement } = this;
    const use = (value: Value): void => evaluation.use(value, this.describe(attribute));
    const paths: PathContext = {
      folder: placement.folder,
      unitFolder: evaluation.folder,
      findIncludeFolder: (label) => this.findIncludeFolder(label),
      exists: (path) => evaluation.exists(path),
    };
    const scope: Scope = {
      file,
      use,
      variable: (name) => this.readVariable(name),
      call(name, args) {
        const builtin = BUILTINS.get(name);
        if (builtin) return builtin(args, use);
        const texts = args.flatMap((each) => toText(each) ?? []);
        const path = texts.length === args.length ? callPathFunction(paths, name, texts) : undefined;
        if (path) for (const each of args) use(each);
        return path ?? evaluation.callFileFunction(scope, placement.folder, name, args);
      },
    };
    return scope;
  }
}
