// Has cosign sign with a key that stays in a key management service.
import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Environment } from '../../host/environment';
import { runProcess, withTemporaryFolder } from '../../host/process';
import { PinnerError } from '../../model/error';
import { sha256 } from '../../util/digest';

/** With these empty settings, cosign contacts no transparency log and downloads no trusted root. */
const SETTINGS = {
  'signing-config': {
    mediaType: 'application/vnd.dev.sigstore.signingconfig.v0.2+json',
    rekorTlogConfig: {},
    tsaConfig: {},
  },
  'trusted-root': { mediaType: 'application/vnd.dev.sigstore.trustedroot+json;version=0.1' },
};

/** The Sigstore bundle of a statement. */
export function signWithKms(address: string, statement: string, env: Environment): Promise<Buffer> {
  return withTemporaryFolder(async (cwd) => {
    const files = [
      ...Object.entries(SETTINGS).map(([name, data]) => [name, JSON.stringify(data)] as const),
      ['statement', statement] as const,
    ];
    for (const [name, text] of files) await writeFile(join(cwd, name), text);
    const flags = [...files.map(([name]) => `--${name}=${name}`), `--key=${address}`, '--bundle=bundle'];
    // cosign signs the statement as it is, and only demands some blob's name and hash beside it.
    const args = ['attest-blob', '--yes', ...flags, `--hash=${sha256(statement)}`, 'statement'];
    const result = await runProcess('cosign', args, { env, cwd });
    if (result?.ok) return readFile(join(cwd, 'bundle'));
    throw new PinnerError({
      code: 'usage',
      message: result
        ? `cosign could not sign with ${address}: ${result.stderr.split('\n').at(-1)}`
        : 'cosign is needed to sign with a KMS key, and is not installed',
      hint: result ? "check the address, and the service's credentials" : 'install cosign 3',
    });
  });
}
