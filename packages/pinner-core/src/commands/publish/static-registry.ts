// Writes the module registry protocol as plain files, for any web server to serve.
import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { ModuleRelease } from '../../attestation/ledger';
import type { StaticRegistry } from '../../model/config';
import { messageOf, PinnerError } from '../../model/error';
import { asArray, asString, dig, isRecord } from '../../util/collections';
import { toDigest } from '../../util/digest';
import { joinPath } from '../../util/paths';
import type { Destination } from './destination';
import { tryParseJson } from '../../util/json';

export const DISCOVERY_FILE = '.well-known/terraform.json';
const MODULES_PATH = '/v1/modules/';

/** OpenTofu reads the archive's address from the `download` file. Terraform reads it only from a header. */
export const REQUIRED_HEADER = {
  name: 'X-Terraform-Get',
  value: './module.zip',
  paths: `${MODULES_PATH}*/*/*/*/download`,
};

export const toRegistryAddress = ({ namespace, system }: StaticRegistry, name: string): string =>
  `${namespace}/${name}/${system}`;

const toJson = (data: unknown): string => `${JSON.stringify(data, null, 2)}\n`;

/** `root` is the absolute path of the workspace. */
export function staticRegistry(root: string, registry: StaticRegistry): Destination {
  const access = <T>(path: string, action: (absolute: string) => T): T => {
    try {
      return action(join(root, registry.folder, path));
    } catch (error) {
      const problem = {
        path: joinPath(registry.folder, path),
        message: messageOf(error),
        hint: 'check the disk and its permissions',
      };
      throw new PinnerError({ code: 'write', ...problem }, { cause: error });
    }
  };
  const read = (path: string): Buffer | undefined =>
    access(path, (absolute) => (existsSync(absolute) ? readFileSync(absolute) : undefined));
  const readJson = (path: string): unknown => tryParseJson(read(path) ?? Buffer.alloc(0));
  const write = (path: string, content: string | Uint8Array): void =>
    access(path, (absolute) => {
      mkdirSync(dirname(absolute), { recursive: true });
      writeFileSync(`${absolute}.${process.pid}.tmp`, content);
      renameSync(`${absolute}.${process.pid}.tmp`, absolute);
    });
  const toPath = ({ name }: ModuleRelease, ...rest: string[]): string =>
    joinPath(`.${MODULES_PATH}`, toRegistryAddress(registry, name), ...rest);
  const listVersions = (release: ModuleRelease): string[] => {
    const [module] = asArray(dig(readJson(toPath(release, 'versions')), 'modules'));
    return asArray(dig(module, 'versions')).flatMap((each) => asString(dig(each, 'version')) ?? []);
  };
  // The file may name other services, such as providers.
  const writeDiscovery = (): void => {
    const services = readJson(DISCOVERY_FILE);
    write(DISCOVERY_FILE, toJson({ ...(isRecord(services) && services), 'modules.v1': MODULES_PATH }));
  };
  return {
    restoresOlderReleases: true,
    locate: (release) => joinPath(registry.folder, toPath(release, release.version, 'module.zip')),
    inspect({ release }) {
      const archive = read(toPath(release, release.version, 'module.zip'));
      if (archive && toDigest(archive) !== release.digest) return Promise.resolve('taken');
      const isListed = listVersions(release).includes(release.version) && read(DISCOVERY_FILE);
      const isComplete = archive && isListed && read(toPath(release, release.version, 'download'));
      return Promise.resolve(isComplete ? 'complete' : 'missing');
    },
    prepare: ({ release }) =>
      Promise.resolve(void access(toPath(release), (path) => mkdirSync(path, { recursive: true }))),
    async deliver(delivery) {
      const { release } = delivery;
      const { version, digest } = release;
      writeDiscovery();
      write(toPath(release, version, 'module.zip'), await delivery.archive());
      write(toPath(release, version, 'download'), toJson({ location: `${REQUIRED_HEADER.value}?checksum=${digest}` }));
      const versions = [...new Set([...listVersions(release), version])].map((each) => ({ version: each }));
      write(toPath(release, 'versions'), toJson({ modules: [{ versions }] }));
    },
  };
}
