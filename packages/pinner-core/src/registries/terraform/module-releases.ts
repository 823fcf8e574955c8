// Reads a module's releases, and what each requires, from a registry's answer.
import type { ModuleRequirements, RegistryModuleRelease } from '../../model/ports/terraform';
import { asArray, asString, dig } from '../../util/collections';

export const readString = (data: unknown, key: string): string => asString(dig(data, key)) ?? '';

/** GitLab does not read its modules. It lists one provider for each, with a name and nothing else. */
const isPlaceholder = (provider: unknown): boolean =>
  ['source', 'namespace'].every((key) => dig(provider, key) === undefined) && readString(provider, 'version') === '';

function parseNeeds(data: unknown): ModuleRequirements | undefined {
  const providers = dig(data, 'providers');
  if (!Array.isArray(providers) || providers.some(isPlaceholder)) return undefined;
  return {
    providers: providers.map((each) => ({
      source:
        readString(each, 'source') || `${readString(each, 'namespace') || 'hashicorp'}/${readString(each, 'name')}`,
      constraint: readString(each, 'version'),
    })),
    dependencies: asArray(dig(data, 'dependencies')).map((each) => ({
      source: readString(each, 'source'),
      constraint: readString(each, 'version'),
    })),
  };
}

export function parseModuleRelease(data: unknown): RegistryModuleRelease {
  const folders = [
    ['.', dig(data, 'root')] as const,
    ...asArray(dig(data, 'submodules')).map((each) => [readString(each, 'path'), each] as const),
  ];
  const needs = folders.flatMap(([folder, each]) => {
    const found = parseNeeds(each);
    return found ? [[folder, found] as const] : [];
  });
  return { version: readString(data, 'version'), needs: new Map(needs) };
}
