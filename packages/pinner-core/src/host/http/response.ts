import { resolveError } from '../../model/error';

export interface HttpResponse {
  /** The URL that answered, with its original host rather than a mirror's. Relative links resolve against it. */
  readonly url: URL;
  /** What errors call the host that answered. For a mirror, that is the registry which it serves. */
  readonly host: string;
  readonly status: number;
  readonly body: Buffer;
  header(name: string): string | undefined;
}

/** Describes a request, for the message of its error. */
export interface RequestDescription {
  /** What was asked for, such as `module fernlab/net/aws`. */
  readonly subject: string;
  /** A hint on how to supply credentials for this host. */
  readonly loginHint: string;
}

/** Returns a 2xx response. For any other status, throws an error with a hint. */
export function expectOk(response: HttpResponse, { subject, loginHint }: RequestDescription): HttpResponse {
  const { status, host } = response;
  if (status >= 200 && status < 300) return response;
  if (status === 401 || status === 403)
    throw resolveError(`${host} refused access to ${subject} (${status})`, loginHint);
  if (status === 404)
    throw resolveError(`${host} has no ${subject} (404)`, `check the name; if it is private, ${loginHint}`);
  throw resolveError(`${host} answered ${status} for ${subject}`, 'check the address');
}

export function expectJson(response: HttpResponse, description: RequestDescription): unknown {
  const text = expectOk(response, description).body.toString('utf8');
  try {
    return JSON.parse(text);
  } catch {
    const message = `${response.host} did not answer with JSON for ${description.subject}`;
    throw resolveError(message, `a proxy or a sign-in page may be in the way; ${description.loginHint}`);
  }
}
