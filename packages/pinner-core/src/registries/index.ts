import { Commit } from '../host/commit';
import type { Environment } from '../host/environment';
import type { Http } from '../host/http';
import type { Lookups } from '../model/ports';
import { once } from '../util/collections';
import { createBaseSettingCheck } from './trusted-settings';

export interface Registries {
  readonly lookups: Lookups;
  close(): Promise<void>;
}

/** One client per protocol, loaded on first use. `root` is the workspace root, where tools' own settings are read. */
export function openRegistries(env: Environment, root: string, base?: string): Registries {
  const assertSettingInBase = once(() =>
    createBaseSettingCheck(base === undefined ? undefined : new Commit(root, base, env)),
  );
  let opened: Http | undefined;
  const http = once(async () => (opened = new (await import('../host/http')).Http(env)));
  const oci = once(async () => new (await import('./oci')).OciClient(await http(), env));
  return {
    lookups: {
      git: once(async () => new (await import('./git')).GitClient(env, root)),
      helm: once(async () => new (await import('./helm')).HelmClient(await http(), env)),
      npm: once(async () => new (await import('./npm')).NpmClient(await http(), env, root, assertSettingInBase())),
      mise: once(async () => new (await import('./mise')).MiseClient(env)),
      oci,
      pypi: once(async () => new (await import('./pypi')).PypiClient(await http(), env, assertSettingInBase())),
      terraform: once(async () => new (await import('./terraform')).TerraformClient(await http(), env, root, oci)),
    },
    close: async () => opened?.close(),
  };
}
