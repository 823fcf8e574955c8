import type { SourceFile, Span } from '../../model/text';
import { isJson } from '../../syntax/hcl/edit';
import { type BlockSchema, parseHclJson } from '../../syntax/hcl/json';
import { parseHcl } from '../../syntax/hcl/parser';
import { findAttribute, findBlocks, type HclAttribute, type HclBlock, type HclBody } from '../../syntax/hcl/tree';
import { rawText } from './constraint';
import { isConfigurationFile, isStackFile, isTerragruntFile, isTestFile } from './files';
import { type ModuleCall, toModuleCall } from './module-call';
import {
  findTerragruntCalls,
  generatesRequirements,
  listGeneratedFiles,
  listIncludes,
  parseIfTerragrunt,
} from './terragrunt/extract';

/** An entry of `required_providers`. */
export interface Requirement {
  readonly file: SourceFile;
  readonly entry: HclAttribute;
  /** Undefined where the entry is a bare constraint. */
  readonly members?: readonly HclAttribute[];
}

/** A resource or a `provider` block, which needs a provider by its local name. */
export interface ProviderUse {
  readonly file: SourceFile;
  readonly localName: string;
  readonly span: Span;
  /** The `version` of a `provider` block, which is the form from before `required_providers` existed. */
  readonly version?: HclAttribute;
  /** The `alias` of a `provider` block. */
  readonly alias?: string;
}

/** An entry of `required_providers` that holds nothing but these strings. */
export interface PlainEntry {
  readonly source?: string;
  readonly version?: string;
}

export interface Facts {
  readonly file: SourceFile;
  readonly calls: readonly ModuleCall[];
  readonly requirements: readonly Requirement[];
  readonly uses: readonly ProviderUse[];
  readonly terraformBlocks: readonly HclBlock[];
  /** True if the file has a `backend`, `cloud` or `provider` block. Only a root module needs those. */
  readonly hasBackendOrProvider: boolean;
  /** The providers that `import` blocks and a test file's `provider` blocks name. `init` may install them too. */
  readonly indirectUses?: readonly ProviderUse[];
  /** For a file of Terraform Stacks: its components and embedded stacks, and its `required_providers` entries. */
  readonly stack?: Pick<Facts, 'calls' | 'requirements'>;
  /** True for a Terragrunt file that generates a `required_providers` block. */
  readonly generatesRequirements?: boolean;
  /** True for a Terragrunt file that has a `generate` block or attribute. */
  readonly generates?: boolean;
  /** The names of the files that a Terragrunt file generates. */
  readonly generatedFiles?: readonly string[];
  /** How the path of each file that a Terragrunt file includes ends, such as `_common/vpc.hcl`. */
  readonly includes?: readonly string[];
}

const RESOURCES = ['resource', 'data', 'ephemeral', 'action'];

const SCHEMA: BlockSchema = {
  ...Object.fromEntries(RESOURCES.map((type) => [type, { labels: 2 }])),
  terraform: { labels: 0, blocks: { required_providers: { labels: 0 }, backend: { labels: 1 }, cloud: { labels: 0 } } },
  module: { labels: 1 },
  variable: { labels: 1 },
  output: { labels: 1 },
  provider: { labels: 1 },
  check: { labels: 1, blocks: { data: { labels: 2 } } },
  import: { labels: 0 },
  run: { labels: 1, blocks: { module: { labels: 0 } } },
};

const STACK_SCHEMA: BlockSchema = {
  component: { labels: 1 },
  stack: { labels: 1 },
  removed: { labels: 0 },
  required_providers: { labels: 0 },
};

export const attributeSpan = ({ start, value }: HclAttribute): Span => ({ start, end: value.end });

/** A block's type and labels, up to and including its opening brace. */
export const headerSpan = ({ start, open }: HclBlock): Span => ({ start, end: open + 1 });

export const parseConfiguration = (file: SourceFile): HclBody =>
  isJson(file) ? parseHclJson(file, isStackFile(file.path) ? STACK_SCHEMA : SCHEMA) : parseHcl(file);

/** Undefined if the entry has another member, or a computed value. */
export function readPlainEntry({ value }: HclAttribute): PlainEntry | undefined {
  const members = value.members() ?? [{ name: 'version', start: value.start, value }];
  const [source, version] = ['source', 'version'].map((name) => findAttribute(members, name)?.value.literal());
  const count = [source, version].filter((each) => each !== undefined).length;
  return count === members.length ? { source, version } : undefined;
}

/** Of two members with one name, the last counts. */
function toRequirement(file: SourceFile, entry: HclAttribute): Requirement {
  const all = entry.value.members();
  const members = all?.filter((member) => all.findLast(({ name }) => name === member.name) === member);
  return { file, entry, members };
}

function findImportUses(file: SourceFile, body: HclBody): ProviderUse[] {
  return findBlocks(body, 'import').flatMap((block) => {
    const [provider, to] = ['provider', 'to'].map((name) => findAttribute(block.attributes, name)?.value);
    const target = to ? rawText(file, to) : '';
    const localName = (provider ? /[\w-]+/.exec(rawText(file, provider)) : /[^\W_]+/.exec(target))?.[0];
    return localName === undefined || /^\W*module\./.test(target) ? [] : { file, localName, span: headerSpan(block) };
  });
}

function findProviderUses(file: SourceFile, block: HclBlock): ProviderUse[] {
  const { type, labels, attributes } = block;
  const span = headerSpan(block);
  if (type === 'check') return block.blocks.flatMap((inner) => findProviderUses(file, inner));
  if (type === 'provider') {
    const alias = findAttribute(attributes, 'alias')?.value.literal();
    return [{ file, localName: labels[0] ?? '', span, version: findAttribute(attributes, 'version'), alias }];
  }
  if (!RESOURCES.includes(type)) return [];
  const explicit = findAttribute(attributes, 'provider')?.value;
  const localName = explicit
    ? /[\w-]+/.exec(file.text.slice(explicit.start, explicit.end))?.[0]
    : labels[0]?.split('_')[0];
  return localName ? [{ file, localName, span }] : [];
}

const findTestCalls = (file: SourceFile, body: HclBody): ModuleCall[] =>
  findBlocks(body, 'run').flatMap((run) =>
    findBlocks(run, 'module').map((block) => toModuleCall(file, block, run.labels[0] ?? '')),
  );

/** A `removed` block names the module that destroys a component, and has no label. */
function extractStackFile(file: SourceFile, body: HclBody): Facts {
  const calls = body.blocks
    .filter(({ type }) => ['component', 'stack', 'removed'].includes(type))
    .map((block) => toModuleCall(file, block, block.labels[0] ?? block.type));
  const requirements = findBlocks(body, 'required_providers')
    .flatMap(({ attributes }) => attributes)
    .map((entry) => toRequirement(file, entry));
  const none = { calls: [], requirements: [], uses: [], terraformBlocks: [], hasBackendOrProvider: false };
  return { file, ...none, stack: { calls, requirements } };
}

export function extract(file: SourceFile): Facts {
  const body = isTerragruntFile(file.path) ? parseIfTerragrunt(file) : parseConfiguration(file);
  if (isStackFile(file.path)) return extractStackFile(file, body);
  if (!isConfigurationFile(file.path)) {
    const calls = (isTestFile(file.path) ? findTestCalls : findTerragruntCalls)(file, body);
    const none = { requirements: [], uses: [], terraformBlocks: [], hasBackendOrProvider: false };
    return {
      file,
      calls,
      ...none,
      indirectUses: isTestFile(file.path) ? body.blocks.flatMap((block) => findProviderUses(file, block)) : [],
      generatesRequirements: generatesRequirements(file, body),
      generates: findBlocks(body, 'generate').length > 0 || !!findAttribute(body.attributes, 'generate'),
      generatedFiles: listGeneratedFiles(body),
      includes: listIncludes(file, body),
    };
  }
  const terraformBlocks = findBlocks(body, 'terraform');
  const inner = terraformBlocks.flatMap((block) => block.blocks);
  return {
    file,
    terraformBlocks,
    calls: findBlocks(body, 'module').map((block) => toModuleCall(file, block, block.labels[0] ?? '')),
    requirements: inner
      .flatMap(({ type, attributes }) => (type === 'required_providers' ? attributes : []))
      .map((entry) => toRequirement(file, entry)),
    indirectUses: findImportUses(file, body),
    uses: body.blocks.flatMap((block) => findProviderUses(file, block)),
    hasBackendOrProvider:
      findBlocks(body, 'provider').length > 0 || inner.some(({ type }) => type === 'backend' || type === 'cloud'),
  };
}
