import type { Environment } from '../../host/environment';
import {
  basicAuth,
  expectJson,
  type Http,
  type HttpRequest,
  type HttpResponse,
  parseUrl,
  type RequestDescription,
} from '../../host/http';
import { resolveError } from '../../model/error';
import { asString, dig, once, remember } from '../../util/collections';
import { withHelperFailure } from '../credential-helper';
import { chooseChallenge } from './challenge';
import { type Credentials, CredentialStore, IDENTITY_TOKEN } from './credentials';

const LOOPBACK = /^(localhost|127\.\d+\.\d+\.\d+|\[::1\])(:\d+)?$/;

/** A connection to one registry. It finds the registry's origin and handles its authentication challenges. */
export class Connection {
  private readonly credentials: CredentialStore;
  private readonly authorizations = new Map<string, Promise<string | undefined>>();
  /** The latest `www-authenticate` header. With it, later repositories authenticate without getting a 401 first. */
  private challenge?: string;
  private readonly origin: () => Promise<string>;

  constructor(
    private readonly http: Http,
    readonly host: string,
    env: Environment,
    /** What a token must allow. */
    private readonly actions: 'pull' | 'pull,push' = 'pull',
  ) {
    this.credentials = new CredentialStore(host, env);
    this.origin = once(() => this.findOrigin());
  }

  describeRequest(subject: string): RequestDescription {
    const hint = `log in with \`docker login ${this.host}\` or \`helm registry login ${this.host}\``;
    return { subject, loginHint: withHelperFailure(hint, this.credentials.helperFailure) };
  }

  /** Requests `/v2/<name>/<path>`, or a URL that the registry returned. */
  async request(name: string, path: string | URL, options: HttpRequest = {}): Promise<HttpResponse> {
    const base = new URL(`/v2/${name}/`, await this.origin());
    const url = typeof path === 'string' ? new URL(`./${path}`, base) : path;
    const isSameOrigin = (other: URL): boolean => this.http.mirror(other).origin === this.http.mirror(base).origin;
    if (!isSameOrigin(url)) return this.http.fetch(url, options);
    const send = async (login?: Promise<string | undefined>): Promise<HttpResponse> =>
      this.http.fetch(url, {
        ...options,
        registry: this.host,
        headers: { ...options.headers, authorization: await login },
      });

    const tried = this.challenge === undefined ? undefined : this.authorization(name, this.challenge);
    const response = await send(tried);
    const challenge = response.header('www-authenticate');
    if (response.status !== 401 || challenge === undefined) return response;
    if (!isSameOrigin(response.url)) return this.retryAnonymously(response, challenge, options);
    // The token may have expired, or this repository may have another realm.
    if (tried && this.authorizations.get(name) === tried) this.authorizations.delete(name);
    return send(this.authorization(name, (this.challenge = challenge)));
  }

  /**
   * Handles a redirect to another registry that requires a token even for public images. That registry must not get
   * this one's credentials, so an anonymous token is requested.
   */
  private async retryAnonymously(
    refusal: HttpResponse,
    challenge: string,
    options: HttpRequest,
  ): Promise<HttpResponse> {
    const { scheme, parameters } = chooseChallenge(challenge);
    const name = /^repository:([^:\s]+):/.exec(parameters.get('scope') ?? '')?.[1];
    if (scheme !== 'bearer' || name === undefined) return refusal;
    const token = await this.fetchToken(name, parameters, undefined);
    return this.http.fetch(refusal.url, {
      ...options,
      headers: { ...options.headers, authorization: `Bearer ${token}` },
    });
  }

  private async findOrigin(): Promise<string> {
    const secure = new URL(`https://${this.host}`);
    if (this.http.mirror(secure) !== secure) return secure.origin;
    if (this.host === 'docker.io') return 'https://registry-1.docker.io';
    // As Docker does, accept plain HTTP on this machine only.
    return LOOPBACK.test(this.host) && (await this.http.speaksPlainHttp(secure))
      ? `http://${this.host}`
      : secure.origin;
  }

  /** A mirror whose prefix follows `/v2/` knows each repository under that prefix, and so does its token service. */
  private async findNameAtMirror(name: string): Promise<string> {
    const { pathname } = this.http.mirror(new URL(`/v2/${name}`, await this.origin()));
    return pathname.slice(pathname.indexOf('/v2/') + '/v2/'.length);
  }

  private authorization(name: string, challenge: string): Promise<string | undefined> {
    return remember(this.authorizations, name, async () => {
      const { scheme, parameters } = chooseChallenge(challenge);
      const credentials = await this.credentials.find(name);
      if (scheme === 'bearer')
        return `Bearer ${await this.fetchToken(await this.findNameAtMirror(name), parameters, credentials)}`;
      return credentials && basicAuth(credentials.user, credentials.secret);
    });
  }

  private async fetchToken(
    name: string,
    challenge: Map<string, string>,
    credentials: Credentials | undefined,
  ): Promise<string> {
    const realm = parseUrl(challenge.get('realm') ?? '');
    const overTls = (url: URL): boolean => this.http.mirror(url).protocol === 'https:';
    if (credentials && overTls(new URL(await this.origin())) && !overTls(realm)) {
      throw resolveError(`${this.host} asks for a login over plain HTTP`, "fix the registry's token realm");
    }
    const query = new URLSearchParams({
      service: challenge.get('service') ?? this.host,
      scope: `repository:${name}:${this.actions}`,
    });
    let request: HttpRequest;
    if (credentials?.user === IDENTITY_TOKEN) {
      const grant = new URLSearchParams({
        grant_type: 'refresh_token',
        refresh_token: credentials.secret,
        client_id: 'pinner',
      });
      const headers = { 'content-type': 'application/x-www-form-urlencoded' };
      request = { method: 'POST', headers, body: `${query.toString()}&${grant.toString()}` };
    } else {
      for (const [key, value] of query) realm.searchParams.set(key, value);
      request = { headers: { authorization: credentials && basicAuth(credentials.user, credentials.secret) } };
    }
    const response = await this.http.fetch(realm, { ...request, registry: this.host });
    const description = this.describeRequest(`${this.host}/${name}`);
    const answer = expectJson({ ...response, host: this.host }, description);
    const token = asString(dig(answer, 'token')) || asString(dig(answer, 'access_token'));
    if (token && /^[\x21-\x7e]+$/.test(token)) return token;
    throw resolveError(`${this.host} gave no token for ${name}`, description.loginHint);
  }
}
