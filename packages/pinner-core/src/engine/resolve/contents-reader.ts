// Follows all that a pin pulls in. Each distinct thing is fetched once, and all branches of the tree at the same time.
import { type Contents, type Inspection, type RecordedUse, showUse, type Use } from '../../model/contents';
import { describeFailure, PinnerError, resolveError } from '../../model/error';
import { LIMITS } from '../../model/limits';
import type { LocatedPinnable } from '../../model/located';
import type { GitOrigin } from '../../model/ports/git';
import type { Pin } from '../../model/reference';
import { toPackageUrl } from '../../syntax/package-url';
import { remember, unique } from '../../util/collections';
import { redact } from '../../util/redact';
import type { Network } from './network';

export interface ReadContents {
  readonly contents: Contents;
  /** The commits that are named behind the pin, each with the way to it. */
  readonly commits: readonly { readonly chain: string; readonly origin: GitOrigin }[];
}

/** The state of the walk below one pin. */
interface Walk {
  count: number;
  readonly commits: ReadContents['commits'][number][];
}

const showUses = (uses: readonly Use[]): string =>
  uses.map(({ name, source: { names }, requested }) => showUse({ name, names, requested })).join(' > ');

const withoutUndefined = <T extends object>(record: T): T =>
  Object.fromEntries(Object.entries(record).filter(([, value]) => value !== undefined)) as T;

/** A parser's error names a file of the download, which must not pass for one of the workspace. */
function rethrowAs(subject: string): (error: unknown) => never {
  return (error) => {
    if (!(error instanceof PinnerError)) throw error;
    const hint = error.problems.find(({ code }) => code === 'resolve')?.hint ?? 'take another release';
    throw resolveError(`${subject} cannot be recorded: ${describeFailure(error)}`, hint, error.cause);
  };
}

export class ContentsReader {
  private readonly inspections = new Map<string, Promise<Inspection>>();

  constructor(private readonly network: Network) {}

  /** A source that `[sources]` refuses is listed, and never contacted. */
  async read({ target }: LocatedPinnable, pin: Pin): Promise<ReadContents> {
    const top = await this.network
      .askTarget(async (context) => target.inspect?.(pin, context))
      .catch(rethrowAs('its contents'));
    const walk: Walk = { count: 0, commits: [] };
    const paths = unique(target.inspectedPaths ?? []).sort();
    const contents = {
      paths: paths.some((path) => path !== '.') ? paths : undefined,
      ...(await this.toContents(top, [], walk)),
    };
    return { contents: withoutUndefined(contents), commits: walk.commits };
  }

  private async toContents(inspection: Inspection | undefined, above: readonly Use[], walk: Walk): Promise<Contents> {
    const { digest, digestWithoutDotfiles, commit, unread, uses = [] } = inspection ?? {};
    const recorded = await Promise.all(uses.map((use) => this.follow(use, above, walk)));
    return { digest, digestWithoutDotfiles, commit, unread, uses: recorded.length > 0 ? recorded : undefined };
  }

  private async follow(use: Use, above: readonly Use[], walk: Walk): Promise<RecordedUse> {
    const { name, source, coordinates, requested, floats, download } = use;
    const chain = [...above, use];
    const refuse = (cause: string): never => {
      throw resolveError(`its contents cannot be recorded: ${cause}`, 'take another release');
    };
    if (download && above.some((each) => each.download?.key === download.key))
      refuse(`they use each other in a loop: ${showUses(chain)}`);
    if (chain.length > LIMITS.nestedDepth)
      refuse(`they are nested more than ${LIMITS.nestedDepth} deep: ${showUses(chain)}`);
    if (++walk.count > LIMITS.nestedUses) refuse(`it pulls in more than ${LIMITS.nestedUses} things`);

    const isRefused = this.network.findRefusal(source) !== undefined;
    const inspection =
      download && !isRefused
        ? await remember(this.inspections, download.key, () =>
            this.network.askTarget((context) => download.inspect(context)),
          ).catch(rethrowAs(showUses(chain)))
        : undefined;
    if (inspection?.origin) walk.commits.push({ chain: showUses(chain), origin: inspection.origin });
    const { unread = use.unread, ...contents } = await this.toContents(inspection, chain, walk);
    const version =
      source.kind === 'images'
        ? contents.digest
        : source.kind === 'actions'
          ? contents.commit
          : (inspection?.resolved ?? contents.commit);
    return withoutUndefined({
      name: redact(name),
      kind: source.kind,
      names: source.names.map(redact),
      requested: redact(requested),
      floats: floats || undefined,
      resolved: inspection?.resolved,
      purl: toPackageUrl(coordinates, version),
      unread,
      ...contents,
    });
  }
}
