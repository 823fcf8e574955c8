import { resolveError } from '../model/error';
import type { GitOrigin, GitRefs } from '../model/ports/git';
import type { Pin } from '../model/reference';
import { type ReleaseDate, toReleaseDate } from '../model/release';
import type { ResolveContext, Target } from '../model/target';
import { isReleaseLabel, isSafeLabel, isSafeRef, labelsAgree } from '../versioning/labels';
import { mostExactTag, newestInFamily } from '../versioning/tag-family';
import { isCommit, toGitSourceName } from './git-address';
import { findNewestTag } from './old-enough';

export interface GitSource {
  readonly address: Target['address'];
  /** What `git ls-remote` is given. */
  readonly url: string;
  /** The part of the repository that is used, if that is not all of it. */
  readonly folder?: string;
  /** The ref in a request; undefined for the default branch. */
  parseRef(requested: string): string | undefined;
  /** The request with another ref. */
  withRef(requested: string, ref: string): string;
  /** For a tool that has its own rules for a ref's name: the ref as the remote knows it, such as `refs/heads/main`. */
  toRemoteRef?(ref: string, refs: GitRefs, requested: string): string;
  /** The tag or branch in the comment beside the file's commit. It is followed if the request is itself a commit. */
  readonly label?: string;
  /** Labels a moving tag, such as `v3`, with the most exact version tag on its commit. */
  readonly exactLabel?: boolean;
}

/** As in git, a tag takes precedence over a branch of the same name. */
function findCommit({ tags, branches, head }: GitRefs, ref: string | undefined): string | undefined {
  if (ref === undefined || ref === 'HEAD') return head?.commit;
  const [, kind, name = ref] = /^(?:refs\/)?(tags|heads)\/(.+)$/.exec(ref) ?? [];
  const named = tags.get(ref) ?? branches.get(ref);
  if (named !== undefined || kind !== undefined) return named ?? (kind === 'tags' ? tags : branches).get(name);
  const abbreviated = /^[0-9a-f]{7,}$/.test(ref);
  return abbreviated ? [...tags.values(), ...branches.values()].find((commit) => commit.startsWith(ref)) : undefined;
}

export const findCommitDate = async (
  origin: GitOrigin,
  { lookups }: ResolveContext,
): Promise<ReleaseDate | undefined> => toReleaseDate(await (await lookups.git()).history.date(origin), 'publisher');

/** A target whose pin is the commit of a tag or a branch. */
export function gitTarget(source: GitSource): Target {
  const name = toGitSourceName(source.url);
  /** The default branch matters for a ref that names it, and for one that is both a tag and a branch. */
  const listRefs = async ({ lookups }: ResolveContext, ref: string | undefined): Promise<GitRefs> => {
    const [git, names] = [await lookups.git(), [ref ?? 'HEAD', source.label ?? '']];
    if (!names.some((each) => /(^|\/)(HEAD|origin)$/.test(each))) {
      const refs = await git.refs(source.url);
      if (!names.some((each) => refs.tags.has(each) && refs.branches.has(each))) return refs;
    }
    return git.refsWithHead(source.url);
  };
  const toRemoteRef = (ref: string | undefined, refs: GitRefs, requested: string): string | undefined =>
    ref && (source.toRemoteRef?.(ref, refs, requested) ?? ref);
  /** The ref to resolve. For a request that is already a commit, that is its label, if the label still exists. */
  const findFollowedRef = (requested: string, refs: GitRefs): string | undefined => {
    const ref = source.parseRef(requested);
    const { label } = source;
    return isCommit(ref) && label !== undefined && findCommit(refs, toRemoteRef(label, refs, requested)) ? label : ref;
  };
  const toPin = (value: string, label: string | undefined): Pin =>
    label !== undefined && isSafeLabel(label) && !isCommit(label) ? { value, label } : { value };
  const findOrigin = async ({ value: commit, label }: Pin, context: ResolveContext): Promise<GitOrigin> => {
    const isTag = label !== undefined && (await listRefs(context, label)).tags.get(label) === commit;
    return { url: source.url, commit, tag: isTag ? label : undefined, folder: source.folder };
  };

  return {
    address: source.address,
    evidence: 'registry',
    findOrigin,
    findDate: async (pin, context) => findCommitDate(await findOrigin(pin, context), context),
    parsePin(text, requested) {
      const value = /(?:^|[@#]|[?&]ref=)([0-9a-f]{40}|[0-9a-f]{64})(?:$|&)/i.exec(text)?.[1];
      return value === undefined ? undefined : toPin(value, source.parseRef(requested));
    },
    satisfies({ value, label }, requested) {
      const ref = source.parseRef(requested);
      if (isCommit(ref)) return ref === value;
      return (
        ref === undefined ||
        label === undefined ||
        label === ref ||
        (!!source.exactLabel && /\d/.test(ref) && mostExactTag(ref, [label]) === label)
      );
    },
    async resolve(requested, context) {
      const refs = await listRefs(context, source.parseRef(requested));
      const ref = findFollowedRef(requested, refs);
      if (ref !== undefined && isCommit(ref)) return { value: ref };
      const value = findCommit(refs, toRemoteRef(ref, refs, requested));
      if (value === undefined) {
        const newest = ref && newestInFamily(ref, refs.tags.keys());
        const hint = /^[0-9a-f]{7,}$/.test(ref ?? '')
          ? 'write the commit in full'
          : newest
            ? `the newest such tag is ${newest}`
            : 'check the ref';
        throw resolveError(`${name} has no ${ref === undefined ? 'default branch' : `tag or branch ${ref}`}`, hint);
      }
      const tagsOnCommit =
        source.exactLabel && refs.tags.has(ref ?? '')
          ? [...refs.tags].filter(([, commit]) => commit === value).map(([tag]) => tag)
          : [];
      return toPin(value, ref === undefined ? refs.head?.branch : (mostExactTag(ref, tagsOnCommit) ?? ref));
    },
    followedTag(requested) {
      const ref = source.parseRef(requested);
      return isCommit(ref) ? source.label : ref;
    },
    async findLabel({ value, label = '' }, context) {
      const refs = await listRefs(context, label);
      const tags = [...refs.tags]
        .filter(([tag, commit]) => commit === value || refs.tagObjects?.get(tag) === value)
        .map(([tag]) => tag);
      // A branch moves on, so a commit that is not its newest may still be on it.
      const isBranch = !refs.tags.has(label) && refs.branches.has(label) && /\d/.test(label);
      if (isBranch || tags.includes(label) || findCommit(refs, label) === value) return label;
      const candidates = tags.filter((tag) => toPin(value, tag).label !== undefined);
      // In a monorepo, one commit may have the tags of several products.
      const prefix = label.replace(/v?\d.*/, '');
      const own = candidates.filter((tag) => tag.replace(/v?\d.*/, '') === prefix);
      const agreeing = candidates.filter((tag) => labelsAgree(tag, label));
      const closest = [agreeing, own, candidates].find((each) => each.length > 0) ?? [];
      return closest.find(isReleaseLabel) ?? closest[0];
    },
    retarget(requested, ref) {
      if (isSafeRef(ref) && !isCommit(ref)) return source.withRef(requested, ref);
      throw resolveError(`${ref} is not the name of a tag or a branch`, 'check --to');
    },
    async newest(requested, context) {
      const refs = await listRefs(context, source.parseRef(requested));
      const ref = toRemoteRef(findFollowedRef(requested, refs), refs, requested);
      if (ref === undefined || !refs.tags.has(ref)) return undefined;
      return findNewestTag(ref, refs.tags.keys(), (tag) => toPin(refs.tags.get(tag) ?? '', tag), context);
    },
    async verify({ value, label }, requested, context) {
      const refs = await listRefs(context, source.parseRef(requested));
      const followedRef = toRemoteRef(findFollowedRef(requested, refs), refs, requested);
      const comment = isReleaseLabel(source.label ?? '') ? source.label : undefined;
      const tag = [comment, toRemoteRef(label, refs, requested), followedRef].find(
        (ref) => ref !== undefined && refs.tags.has(ref),
      );
      if (tag !== undefined && refs.tagObjects?.get(tag) === value) return undefined;
      const now = tag === undefined ? undefined : refs.tags.get(tag);
      if (now !== undefined) return now === value ? undefined : `the tag ${tag} now points at ${now}, not at ${value}`;
      if (followedRef !== undefined && !isCommit(followedRef) && !findCommit(refs, followedRef))
        return `${name} no longer has ${followedRef}`;
      const isGone = await (await context.lookups.git()).lacksCommit(source.url, value);
      return isGone ? `${name} no longer has ${value}` : undefined;
    },
  };
}
