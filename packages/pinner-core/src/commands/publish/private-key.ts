// Opens a private key in memory. No message here may quote the key, or a value that might be the key.
import { createPrivateKey, type KeyObject, scryptSync } from 'node:crypto';
import { xsalsa20poly1305 } from '@noble/ciphers/salsa.js';
import { codeOf, PinnerError } from '../../model/error';
import { asString, dig } from '../../util/collections';
import { tryParseJson } from '../../util/json';

const COSIGN_KEY = /-----BEGIN ENCRYPTED (?:SIGSTORE|COSIGN) PRIVATE KEY-----([^-]*)-----END/;
/** cosign's strongest setting needs 128 MB. */
const SCRYPT_MAX_BYTES = 256 * 1024 * 1024;
const SECRETBOX_KEY_BYTES = 32;
/** OpenSSL's errors for a PEM key that another password has encrypted. */
const BAD_PASSWORD = /BAD_DECRYPT|BAD_PASSWORD|MISSING_PASSPHRASE|INTERRUPTED/;

const WRONG_PASSWORD = Symbol('wrong password');

/** cosign keeps a PKCS #8 key in a NaCl secretbox, under a key that scrypt derives from the password. */
function decryptCosignKey(body: string, password: string): KeyObject | typeof WRONG_PASSWORD {
  const box = tryParseJson(Buffer.from(body, 'base64'));
  const bytes = (...keys: string[]): Buffer => Buffer.from(asString(dig(box, ...keys)) ?? '', 'base64');
  const [N, r, p] = ['N', 'r', 'p'].map((key) => Number(dig(box, 'kdf', 'params', key)));
  const secret = scryptSync(password, bytes('kdf', 'salt'), SECRETBOX_KEY_BYTES, { N, r, p, maxmem: SCRYPT_MAX_BYTES });
  const cipher = xsalsa20poly1305(secret, bytes('cipher', 'nonce'));
  let key: Uint8Array;
  try {
    key = cipher.decrypt(bytes('ciphertext'));
  } catch {
    return WRONG_PASSWORD;
  }
  return createPrivateKey({ key: Buffer.from(key), format: 'der', type: 'pkcs8' });
}

function parsePrivateKey(text: string, password: string): KeyObject | typeof WRONG_PASSWORD | undefined {
  try {
    const body = COSIGN_KEY.exec(text)?.[1];
    return body === undefined
      ? createPrivateKey({ key: text, passphrase: password })
      : decryptCosignKey(body, password);
  } catch (error) {
    return BAD_PASSWORD.test(codeOf(error) ?? '') ? WRONG_PASSWORD : undefined;
  }
}

/** `origin` says in messages where the text came from. */
export function openPrivateKey(text: string, password: string | undefined, origin: string): KeyObject {
  // Some secret stores keep a key on one line, with its line breaks escaped.
  const key = parsePrivateKey(text.replaceAll('\\n', '\n'), password ?? '');
  if (key === undefined) {
    const hint = 'give it the cosign.key of `cosign generate-key-pair`, or a private key in PEM';
    throw new PinnerError({ code: 'usage', message: `${origin} does not hold a private key`, hint });
  }
  if (key !== WRONG_PASSWORD) return key;
  const cause = password === undefined ? 'is not set, and a password is needed for' : 'is the wrong password for';
  throw new PinnerError({
    code: 'usage',
    message: `COSIGN_PASSWORD ${cause} the key in ${origin}`,
    hint: 'set it to the password of that key',
  });
}
