import { join } from 'node:path';
import satisfies from 'semver/functions/satisfies';
import type { Environment } from '../../host/environment';
import { expectJson, type Http } from '../../host/http';
import { resolveError } from '../../model/error';
import type { NpmLookup, NpmPackage } from '../../model/ports/npm';
import { asString, dig, isRecord, once, remember } from '../../util/collections';
import type { AssertSettingInBase } from '../trusted-settings';
import { queryDefaultRegistry } from './default-registry';
import { NpmSettings } from './settings';

/** The abbreviated packument is a fraction of the full one's size. Of what pinner needs, it lacks only the dates. */
const ABBREVIATED = 'application/vnd.npm.install-v1+json; q=1.0, application/json; q=0.8, */*';

const entriesOf = (value: unknown): [string, unknown][] => (isRecord(value) ? Object.entries(value) : []);

const toDate = (value: unknown): Date | undefined =>
  typeof value === 'string' && !Number.isNaN(Date.parse(value)) ? new Date(value) : undefined;

function toPackage(document: unknown, { cutoff, defaultTag }: NpmSettings): NpmPackage {
  const engines = new Map<string, boolean>();
  const fits = (range = '*'): boolean =>
    remember(engines, range, () => satisfies(process.version, range, { includePrerelease: true }));
  return {
    defaultTag,
    publishedBy: cutoff === undefined ? undefined : new Date(cutoff),
    tags: new Map(entriesOf(dig(document, 'dist-tags')).map(([tag, version]) => [tag, asString(version) ?? ''])),
    releases: entriesOf(dig(document, 'versions')).map(([version, manifest]) => ({
      version,
      deprecated: Boolean(dig(manifest, 'deprecated')),
      fitsEngine: fits(asString(dig(manifest, 'engines', 'node'))),
      publishedAt: toDate(dig(document, 'time', version)),
    })),
  };
}

export class NpmClient implements NpmLookup {
  private readonly now = Date.now();
  private readonly settings = new Map<string, NpmSettings>();
  private readonly packages = new Map<string, Promise<NpmPackage>>();
  private readonly getDefaultRegistry = once(() => queryDefaultRegistry(this.env));

  constructor(
    private readonly http: Http,
    private readonly env: Environment,
    private readonly root: string,
    private readonly assertSettingInBase: AssertSettingInBase,
  ) {}

  async package(name: string, folder: string, withDates = false): Promise<NpmPackage> {
    const settings = remember(
      this.settings,
      folder,
      () => new NpmSettings(this.env, join(this.root, folder), this.now, this.assertSettingInBase),
    );
    const registry = await settings.findRegistry(name, this.getDefaultRegistry);
    const url = new URL(registry.origin + registry.pathname + encodeURIComponent(name).replace(/^%40/, '@'));
    const authorization = settings.findAuthorization(registry);
    const accept = settings.cutoff === undefined && !withDates ? ABBREVIATED : 'application/json';
    const key = JSON.stringify([url.href, authorization, settings.defaultTag, settings.cutoff, accept]);
    return remember(this.packages, key, async () => {
      const document = expectJson(await this.http.fetch(url, { headers: { accept, authorization } }), {
        subject: `package ${name}`,
        loginHint: `run \`npm login\`, or set //${registry.host}${registry.pathname}:_authToken in .npmrc`,
      });
      if (isRecord(dig(document, 'versions'))) return toPackage(document, settings);
      throw resolveError(`${url.host} lists no versions of ${name}`, 'check the name; it may have been unpublished');
    });
  }
}
