// The repositories that the user has added with `helm repo add`.
import { join } from 'node:path';
import { parseDocument } from 'yaml';
import { readText } from '../../host/disk';
import type { Environment } from '../../host/environment';
import { helmConfigHome } from '../../host/helm-home';
import { PinnerError } from '../../model/error';
import { asArray, asString, dig } from '../../util/collections';

export interface Repository {
  readonly name: string;
  readonly url: string;
  readonly username: string;
  readonly password: string;
}

export function readRepositories(env: Environment): Repository[] {
  const path = env.HELM_REPOSITORY_CONFIG || join(helmConfigHome(env), 'repositories.yaml');
  // The failsafe schema reads every scalar as a string, so that an all-digit password is not turned into a number.
  const document = parseDocument(readText(path) ?? '', { schema: 'failsafe', uniqueKeys: false });
  // The parser's own message would quote a line, which may contain a password.
  if (document.errors.length > 0) {
    throw new PinnerError({ code: 'config', message: `${path} is not valid YAML`, hint: 'fix it, or remove it' });
  }
  return asArray(dig(document.toJS(), 'repositories')).map((entry) => {
    const field = (key: string): string => asString(dig(entry, key)) ?? '';
    return { name: field('name'), url: field('url'), username: field('username'), password: field('password') };
  });
}
