// The key pair of a run: the public key of `publish.key`, and the private key that the user supplies.
import { createHash, createPublicKey, type KeyObject, sign } from 'node:crypto';
import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { IN_TOTO, SIGSTORE_BUNDLE, toBase64, toSignedBytes } from '../../attestation/envelope';
import { createKeySigner, parsePublicKey, PUBLIC_KEY_KINDS } from '../../attestation/public-key';
import type { Signer } from '../../attestation/signer';
import { readText } from '../../host/disk';
import type { Environment } from '../../host/environment';
import { PinnerError } from '../../model/error';
import type { PublishOptions } from '../../model/options';
import { joinPath } from '../../util/paths';
import { toSourceFile } from '../../workspace/files';
import type { Workspace } from '../../workspace/workspace';
import { signWithKms } from './kms';
import { openPrivateKey } from './private-key';

const KMS_ADDRESS = /^\w+:(\/\/|token=|slot-id=)\S+$/;

export interface Signing {
  /** Verifies with the public key. */
  readonly signer: Signer;
  /** The absolute path of the private key, if it is in a file. */
  readonly keyFile?: string;
  /** The Sigstore bundle of an in-toto statement. It rejects if the user has given no private key. */
  sign(statement: string): Promise<Buffer>;
}

/** The environment for git, its hooks and credential helpers, none of which may see the key. */
export const withoutSecrets = ({ COSIGN_PRIVATE_KEY, COSIGN_PASSWORD, ...env }: Environment): Environment => env;

function readPublicKey({ files, settings }: Workspace, path: string): KeyObject {
  const text = files.read(joinPath(path))?.text;
  const key = text === undefined ? undefined : parsePublicKey(text);
  if (key) return key;
  throw new PinnerError({
    code: 'config',
    message: text === undefined ? `the workspace has no file ${path}` : `${path} is not ${PUBLIC_KEY_KINDS}`,
    hint: 'give the path, from the workspace root, of the cosign.pub of `cosign generate-key-pair`',
    ...settings.placeOfKey('publish', 'key'),
  });
}

/** The private key's text or KMS address, and where it came from. The value of `--key` may be the key itself. */
function findPrivateKey(
  { key, path = '.' }: PublishOptions,
  env: Environment,
): { text?: string; origin: string; file?: string } {
  // The second is how cosign's own users name the variable.
  if (key === undefined || key === 'env://COSIGN_PRIVATE_KEY')
    return { text: env.COSIGN_PRIVATE_KEY?.trim() || undefined, origin: 'COSIGN_PRIVATE_KEY' };
  if (KMS_ADDRESS.test(key)) return { text: key, origin: '--key' };
  const [file, origin] = [resolve(path, key), 'the file that --key names'];
  const text = existsSync(file) ? readText(file) : undefined;
  if (text !== undefined) return { text: toSourceFile(file, text).text, origin, file };
  const hint = "give the key's path or KMS address, or put its text into COSIGN_PRIVATE_KEY";
  throw new PinnerError({ code: 'usage', message: `${origin} does not exist`, hint });
}

function toSigstoreBundle(statement: string, privateKey: KeyObject): Buffer {
  const envelope = { payload: toBase64(statement), payloadType: IN_TOTO };
  const hash = privateKey.asymmetricKeyType === 'ed25519' ? null : 'sha256';
  const signatures = [{ sig: toBase64(sign(hash, toSignedBytes(envelope), privateKey)) }];
  const publicKey = createPublicKey(privateKey).export({ type: 'spki', format: 'der' });
  const verificationMaterial = { publicKey: { hint: createHash('sha256').update(publicKey).digest('base64') } };
  const bundle = { mediaType: SIGSTORE_BUNDLE, verificationMaterial, dsseEnvelope: { ...envelope, signatures } };
  return Buffer.from(`${JSON.stringify(bundle)}\n`);
}

export const keyMismatchError = ({ name }: Signer): PinnerError =>
  new PinnerError({
    code: 'usage',
    message: `the private key does not match ${name}`,
    hint: 'give the private half of that key, or change publish.key',
  });

/** Undefined unless `publish.key` is set. A private key that is given is opened at once, so that a wrong one fails early. */
export async function openSigning(workspace: Workspace, options: PublishOptions): Promise<Signing | undefined> {
  const [path, env] = [workspace.config.publish?.key, options.env ?? process.env];
  if (path === undefined) {
    if (options.key === undefined) return undefined;
    const hint = 'set publish.key to the path of its public key';
    throw new PinnerError({ code: 'usage', message: '--key is given, and [publish] has no key', hint });
  }
  const publicKey = readPublicKey(workspace, path);
  const signer = await createKeySigner(path, publicKey);
  const { text, origin, file: keyFile } = findPrivateKey(options, env);
  if (text === undefined) {
    const message = `publish.key is set, and ${origin} has no private key to sign with`;
    const hint = 'set COSIGN_PRIVATE_KEY and COSIGN_PASSWORD, or pass --key FILE';
    return { signer, sign: () => Promise.reject(new PinnerError({ code: 'usage', message, hint })) };
  }
  if (KMS_ADDRESS.test(text)) return { signer, sign: (statement) => signWithKms(text, statement, env) };
  const privateKey = openPrivateKey(text, env.COSIGN_PASSWORD, origin);
  if (!createPublicKey(privateKey).equals(publicKey)) throw keyMismatchError(signer);
  return { signer, keyFile, sign: (statement) => Promise.resolve(toSigstoreBundle(statement, privateKey)) };
}
