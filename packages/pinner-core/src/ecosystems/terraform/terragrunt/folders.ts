// Which folder a Terragrunt unit runs, and whether Terragrunt writes a `required_providers` block into it.
import type { Files } from '../../../model/files';
import { ancestry, folderOf, isWithin, joinPath, nameOf } from '../../../util/paths';
import { parseSource } from '../address';
import type { Facts } from '../extract';
import { CONFIGURATION_FILES, isConfigurationFile, isTerragruntUnit, isTestFile, NATIVE_LOCK } from '../files';
import type { ModuleCall } from '../module-call';
import type { LocalCall } from '../modules';
import type { Unit } from './unit';

type CallResolver = (call: LocalCall) => string | undefined;

/** The Terragrunt file that generates a folder's `required_providers`, and the one that runs the folder. */
export interface TerragruntGeneration {
  readonly generator: string;
  readonly unit: string;
}

/** A computed source, such as `${get_repo_root()}/stacks/net`, is assumed to match any folder named `net`. */
export function leadsTo(resolveCall: CallResolver, { file, source }: ModuleCall, folder: string): boolean {
  if (!source) return false;
  const literal = source.value.literal();
  if (literal === undefined)
    return file.text.slice(source.value.start, source.value.end).endsWith(`/${nameOf(folder)}"`);
  return resolveCall({ site: file, address: parseSource(file.path, literal) }) === folder;
}

/**
 * Whether a unit has a native lock, and only its `source` says which providers it needs. Terragrunt lays the unit's own
 * files and the generated ones over the source, and those may override its constraints.
 */
export function isLockedToSource(files: Files, unit: string): boolean {
  const folder = folderOf(unit);
  return (
    isTerragruntUnit(unit) &&
    files.read(joinPath(folder, NATIVE_LOCK)) !== undefined &&
    files.list(folder, CONFIGURATION_FILES).length === 0 &&
    !ancestry(folder)
      .flatMap((each) => files.list(each, ['*.hcl']))
      .some((path) => files.read(path)?.text.includes('required_providers'))
  );
}

/**
 * A generating file applies to the units that include it. Since an include path may not be known, it is also assumed to
 * apply to every unit in and below its folder.
 */
export function createGenerationFinder(
  allFacts: Iterable<Facts>,
  units: readonly Unit[],
  resolveCall: CallResolver,
): (folder: string) => TerragruntGeneration | undefined {
  const files = [...allFacts].filter(({ file }) => !isConfigurationFile(file.path) && !isTestFile(file.path));
  const generators = files.filter((facts) => facts.generatesRequirements).map(({ file }) => file.path);
  const affected = files.flatMap(({ file: { path: unit }, calls }) => {
    const generator = generators.find((path) => isWithin(folderOf(path), unit));
    return generator === undefined ? [] : [{ generator, unit, calls }];
  });
  const included = units.flatMap((unit) => {
    const generator = unit.listLayers().find(({ file }) => generators.includes(file.path))?.file.path;
    return generator === undefined
      ? []
      : { generator, unit: unit.entry, runs: unit.source?.folder ?? unit.start.folder };
  });
  return (folder) =>
    included.find(({ runs }) => runs === folder) ??
    affected.find(
      ({ unit, calls }) =>
        (isTerragruntUnit(unit) && folderOf(unit) === folder) ||
        calls.some((call) => leadsTo(resolveCall, call, folder)),
    );
}
