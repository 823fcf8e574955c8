// Compares two releases of a module, and judges the call here against the new one.
import type { Pin } from '../../../model/reference';
import type { ContentReview, PinUpdate, ReleaseChange } from '../../../model/review';
import type { ResolveContext } from '../../../model/target';
import type { SourceFile } from '../../../model/text';
import { findAttribute, findBlocks } from '../../../syntax/hcl/tree';
import { compareText, groupBy, unique } from '../../../util/collections';
import { OPENTOFU_REGISTRY } from '../address';
import type { PinnedModuleData } from '../data';
import { parseConfiguration } from '../extract';
import { selectTerraformFiles, selectTofuFiles } from '../files';
import type { Folder } from '../folder';
import { isRequired, type ModuleInterface, readInterface, type Variable } from '../module-interface';
import { fetchPackage } from '../module-package';
import { toPinnedCall } from '../module-targets';
import { PackageFolders } from '../package-folders';
import { judgeCall } from './mismatches';
import { locateRelease } from './release';

/** A longer type or default is only said to have changed. */
const MAX_SHOWN_LENGTH = 40;

/** The variables and outputs are the module's own. The rest includes the folders that it calls inside its package. */
interface Release extends ModuleInterface {
  /** The constraints on each provider. */
  readonly providers: ReadonlyMap<string, readonly string[]>;
  /** The names of the resources of each type. */
  readonly resources: ReadonlyMap<string, readonly string[]>;
  readonly settings: ReadonlyMap<string, readonly string[]>;
}

const collect = (pairs: readonly (readonly [string, string])[]): Map<string, string[]> =>
  new Map(
    [...groupBy(pairs, ([key]) => key)].map(([key, all]) => [
      key,
      unique(all.map(([, value]) => value).filter(Boolean)).sort(),
    ]),
  );

async function readRelease(data: PinnedModuleData, pin: Pin, context: ResolveContext): Promise<Release> {
  const defaultHost = data.consumers.findDefaultHost(data.call.file.path);
  const { location } = await locateRelease(toPinnedCall(data.kind, data.source, pin), defaultHost, context);
  const folders = new PackageFolders(await fetchPackage(location, context), defaultHost);
  const select = defaultHost === OPENTOFU_REGISTRY ? selectTofuFiles : selectTerraformFiles;
  const listFiles = ({ files }: Folder): SourceFile[] => select(files.map(({ file }) => file));
  const called = folders.listCalled();
  const bodies = called.flatMap(listFiles).map(parseConfiguration);
  const required = bodies
    .flatMap((body) => findBlocks(body, 'terraform'))
    .map(({ attributes }) => findAttribute(attributes, 'required_version'));
  return {
    ...readInterface(called.slice(0, 1).flatMap(listFiles)),
    providers: collect(folders.readNeeds().providers.map(({ source, constraint }) => [source, constraint])),
    resources: collect(
      bodies.flatMap((body) => findBlocks(body, 'resource')).map(({ labels: [type = '', name = ''] }) => [type, name]),
    ),
    settings: collect(required.flatMap((each) => (each ? [['required_version', each.value.literal() ?? '']] : []))),
  };
}

interface Wording<T> {
  describeNew?(value: T): string | undefined;
  /** Undefined if nothing has changed. */
  describeChange?(old: T, now: T): string | undefined;
}

function compare<T>(
  kind: ReleaseChange['kind'],
  old: ReadonlyMap<string, T>,
  now: ReadonlyMap<string, T>,
  wording: Wording<T> = {},
): ReleaseChange[] {
  return unique([...old.keys(), ...now.keys()])
    .sort(compareText)
    .flatMap((name): ReleaseChange | [] => {
      const [before, after] = [old.get(name), now.get(name)];
      if (after === undefined) return { kind, change: 'removed', name };
      const detail =
        (before === undefined ? wording.describeNew?.(after) : wording.describeChange?.(before, after)) || undefined;
      if (before === undefined) return { kind, change: 'added', name, detail };
      return detail === undefined ? [] : { kind, change: 'changed', name, detail };
    });
}

function showChange(subject: string, old: string, now: string): string[] {
  const withoutLayout = (text: string): string => text.replace(/("(?:[^"\\]|\\.)*")|[\s,]+/g, '$1');
  if (withoutLayout(old) === withoutLayout(now)) return [];
  return [Math.max(old.length, now.length) > MAX_SHOWN_LENGTH ? `another ${subject}` : `${subject} ${old} -> ${now}`];
}

const VARIABLES: Wording<Variable> = {
  describeNew: (variable) => (isRequired(variable) ? 'required' : undefined),
  describeChange: (old, now) =>
    [
      ...(isRequired(old) === isRequired(now)
        ? showChange('default', old.default ?? '', now.default ?? '')
        : [isRequired(now) ? 'now required' : 'now optional']),
      ...showChange('type', old.type, now.type),
    ].join('; '),
};

const showConstraints = (all: readonly string[]): string => all.join(', ') || 'any version';

const CONSTRAINTS: Wording<readonly string[]> = {
  describeNew: showConstraints,
  describeChange: (old, now) =>
    old.join() === now.join() ? undefined : `${showConstraints(old)} -> ${showConstraints(now)}`,
};

const RESOURCES: Wording<readonly string[]> = {
  describeChange: (old, now) =>
    [
      ...now.filter((name) => !old.includes(name)).map((name) => `adds ${name}`),
      ...old.filter((name) => !now.includes(name)).map((name) => `removes ${name}`),
    ].join('; '),
};

export async function reviewModule(
  data: PinnedModuleData,
  { from, to }: PinUpdate,
  context: ResolveContext,
): Promise<ContentReview> {
  const [old, now] = await Promise.all([readRelease(data, from, context), readRelease(data, to, context)]);
  const listOutputs = ({ outputs }: Release): Map<string, string> => new Map(outputs.entries());
  const changes = [
    ...compare('variable', old.variables, now.variables, VARIABLES),
    ...compare('output', listOutputs(old), listOutputs(now)),
    ...compare('provider', old.providers, now.providers, CONSTRAINTS),
    ...compare('resource', old.resources, now.resources, RESOURCES),
    ...compare('setting', old.settings, now.settings, CONSTRAINTS),
  ];
  return { changes, ...judgeCall(data, old, now) };
}
