// A change to a module's interface decides the least bump of a release.
import type { Change } from '../../../model/module-format';
import type { SourceFile } from '../../../model/text';
import { uniqueBy } from '../../../util/collections';
import { selectTerraformFiles, selectTofuFiles } from '../files';
import { isRequired, type ModuleInterface, readInterface, type Variable } from '../module-interface';

const major = (reason: string): Change => ({ bump: 'major', reason });
const minor = (reason: string): Change => ({ bump: 'minor', reason });

function compareVariable(name: string, old: Variable | undefined, now: Variable | undefined): Change[] {
  if (!now) return [major(`removes the variable ${name}`)];
  if (!old) return [isRequired(now) ? major(`adds the required variable ${name}`) : minor(`adds the variable ${name}`)];
  if (old.type !== now.type) return [major(`changes the type of the variable ${name}`)];
  if (isRequired(old) === isRequired(now)) return [];
  return [
    isRequired(now) ? major(`makes the variable ${name} required`) : minor(`makes the variable ${name} optional`),
  ];
}

function compare(old: ModuleInterface, now: ModuleInterface): Change[] {
  const names = new Set([...old.variables.keys(), ...now.variables.keys()]);
  return [
    ...[...names].flatMap((name) => compareVariable(name, old.variables.get(name), now.variables.get(name))),
    ...[...old.outputs].filter((name) => !now.outputs.has(name)).map((name) => major(`removes the output ${name}`)),
    ...[...now.outputs].filter((name) => !old.outputs.has(name)).map((name) => minor(`adds the output ${name}`)),
  ];
}

export function compareInterfaces(before: readonly SourceFile[], after: readonly SourceFile[]): Change[] {
  const changes = [selectTerraformFiles, selectTofuFiles].flatMap((select) =>
    compare(readInterface(select(before)), readInterface(select(after))),
  );
  return uniqueBy(changes, ({ reason }) => reason);
}
