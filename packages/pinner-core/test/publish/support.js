import { readFileSync } from 'node:fs';
import { unzipSync } from 'fflate';
import { runInProcess } from '../../../../testing/in-process.mjs';
import { scratch } from '../../../../testing/jest.mjs';
import { keyPair, moduleText, Platform } from '../../../../testing/platform.mjs';

export const [KEY, OTHER_KEY] = [keyPair(), keyPair()];

export const TAGS = 'git_tags = true\n';
export const REGISTRY = 'registry = { folder = "public", namespace = "fernlab", system = "aws" }\n';
export const SIGNED = 'key = "keys/cosign.pub"\n';

export const settings = (more) => `[publish]\nmodules = ["modules/*"]\n${more}`;

/** Runs the command, and adds the keys of its JSON output to the result. */
export async function runJson(repo, args, options) {
  const result = await runInProcess(repo, [...args, '--format', 'json'], options);
  return { ...result, ...JSON.parse(result.stdout) };
}

export function setUp(files = {}, more = TAGS + REGISTRY) {
  const repo = scratch(
    {
      'pinner.toml': settings(more),
      'keys/cosign.pub': KEY.publicKey,
      'modules/net/main.tf': moduleText('net'),
      ...files,
    },
    { COSIGN_PRIVATE_KEY: KEY.privateKey },
  );
  const platform = new Platform(repo);
  return Object.assign(platform, { publish: (...args) => runJson(repo, ['publish', ...args]) });
}

export const archivePath = (name, version) => `public/v1/modules/fernlab/${name}/aws/${version}/module.zip`;

/** The text of each file in a published archive. */
export function readArchive(repo, name, version) {
  const files = unzipSync(new Uint8Array(readFileSync(repo.path(archivePath(name, version)))));
  return Object.fromEntries(Object.entries(files).map(([path, bytes]) => [path, Buffer.from(bytes).toString()]));
}
