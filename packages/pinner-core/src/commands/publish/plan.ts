// Decides what to do for one module: release it, sign its last release with a new key, or nothing.
import { type ModuleRelease, showRelease, toReleaseTag } from '../../attestation/ledger';
import { MODULE_FORMAT } from '../../ecosystems';
import { PinnerError, throwIfAny } from '../../model/error';
import type { Bump } from '../../model/module-format';
import type { Warning } from '../../model/report';
import { toDigest } from '../../util/digest';
import { currentTimestamp } from '../../util/duration';
import { isWithin } from '../../util/paths';
import { buildArchive, listOutsideUses } from './archive';
import { isAttested, isLineEdited } from './attest';
import type { Module, PublishContext } from './context';
import { versionTakenError } from './destination';
import { listCommitsSince } from './history';
import { type ModuleContent, readModuleContent } from './module-content';
import { createModuleManifest } from './oci-registry';
import type { Origin } from './origin';
import { assertVersionFits, bumpVersion, findLargestBump, FIRST_VERSION, toCommitChange } from './version';

export interface BuiltModule {
  readonly content: ModuleContent;
  readonly archive: Uint8Array;
}

export interface ModulePlan extends BuiltModule {
  /** The new release, or else the one that the ledger has. */
  readonly release: ModuleRelease;
  readonly action: 'release' | 'sign' | 'none';
  readonly bump?: Bump;
  readonly reasons: readonly string[];
  /** The module's lines of the ledger, oldest first. */
  readonly recorded: readonly ModuleRelease[];
  readonly warnings: readonly Warning[];
}

type Choice = Pick<ModulePlan, 'bump' | 'reasons'> & { readonly version: string };

async function build({ repository, config }: PublishContext, module: string, commit: string): Promise<BuiltModule> {
  const content = await readModuleContent(repository, commit, module, config);
  return { content, archive: await buildArchive(content) };
}

const editedLineError = (release: ModuleRelease, evidence: string): PinnerError =>
  new PinnerError({
    code: 'parse',
    message: `the ledger's line for ${showRelease(release)} does not match ${evidence}`,
    hint: 'find out who edited the ledger, and revert that commit',
  });

/** Builds a recorded release again from its commit. Rejects unless that gives the recorded digests. */
export async function rebuild(context: PublishContext, release: ModuleRelease): Promise<BuiltModule> {
  const hasCommit = (await context.repository.resolve(`${release.commit}^{commit}`)) !== undefined;
  const built = hasCommit ? await build(context, release.module, release.commit) : undefined;
  const digests = built && [built.archive, createModuleManifest(release, built.archive)].map(toDigest);
  if (built && digests?.join() === `${release.digest},${release.manifest}`) return built;
  throw editedLineError(release, hasCommit ? 'its commit' : 'any commit');
}

async function chooseVersion(context: PublishContext, content: ModuleContent, last: ModuleRelease): Promise<Choice> {
  const { repository, commit, version } = context;
  const { folder, folders, files, configurations } = content;
  const before = (await rebuild(context, last)).content.configurations.get(folder) ?? [];
  const interfaceChanges = (await MODULE_FORMAT.load()).compareInterfaces(before, configurations.get(folder) ?? []);
  const linked = files.map(({ realPath }) => realPath).filter((path) => !folders.some((each) => isWithin(each, path)));
  const commits = await listCommitsSince(repository, last, commit, [...folders, ...linked]);
  if (version !== undefined) {
    assertVersionFits(version, last, interfaceChanges);
    return { version, reasons: [] };
  }
  const largest = findLargestBump([...interfaceChanges, ...commits.map(toCommitChange)]);
  return { version: bumpVersion(last.version, largest.bump), ...largest };
}

/** A release that is in this history, and has this content, can be signed again: this run has just built the same bytes. */
async function needsSigning(context: PublishContext, origin: Origin, release: ModuleRelease): Promise<boolean> {
  const { signing, repository, commit } = context;
  if (!signing) return false;
  const bundles = await origin.readBundles(release);
  if (isAttested(context, signing, release, bundles)) return false;
  if (isLineEdited(signing, release, bundles)) throw editedLineError(release, 'its signature');
  await rebuild(context, release);
  if (await repository.isAncestor(release.commit, commit)) return true;
  throw new PinnerError({
    code: 'usage',
    message: `${showRelease(release)} is not signed by ${signing.signer.name}, and its commit is not in this history`,
    hint: `release the module again with \`pinner publish ${release.module} --to VERSION\``,
  });
}

/** An archive would lack what a module takes from outside its folder. A clone has it, but a change to it is not seen. */
function checkOutsideUses({ settings }: PublishContext, content: ModuleContent): Warning[] {
  const uses = listOutsideUses(content);
  if (settings.oci !== undefined || settings.registry) throwIfAny(uses.map((use) => ({ code: 'config', ...use })));
  return uses.map(({ hint, message, ...place }) => ({
    ...place,
    message: `${message}; a tag has the whole repository, but a change there makes no release`,
  }));
}

/** Consumers without a ledger rule could take a tag that pinner did not make. */
function warnOfUnrecordedTags({ tags }: Origin, module: string, releases: readonly ModuleRelease[]): Warning[] {
  const [prefix, known] = [toReleaseTag({ module, version: '' }), new Set(releases.map(toReleaseTag))];
  const others = [...tags.keys()].filter(
    (tag) => tag.startsWith(prefix) && /^\d+\.\d+\.\d+$/.test(tag.slice(prefix.length)) && !known.has(tag),
  );
  const more = others.length > 1 ? ` and ${others.length - 1} more` : '';
  return others
    .slice(-1)
    .map((tag) => ({ message: `origin has the tag ${tag}${more}, which the ledger does not record` }));
}

export async function planModule(
  context: PublishContext,
  origin: Origin,
  { module, name }: Module,
): Promise<ModulePlan> {
  const { repository, commit } = context;
  const built = await build(context, module, commit);
  const digest = toDigest(built.archive);
  const recorded = origin.releases.filter((release) => release.module === module);
  const last = recorded.at(-1);
  const unchanged = { ...built, recorded, reasons: [], warnings: [] };

  const existing = context.version === undefined ? last : recorded.find(({ version }) => version === context.version);
  if (existing?.digest === digest) {
    if (!(await needsSigning(context, origin, existing))) return { ...unchanged, release: existing, action: 'none' };
    // The registries get a release again when it is signed.
    return { ...unchanged, release: existing, action: 'sign', warnings: checkOutsideUses(context, built.content) };
  }
  if (existing && context.version !== undefined) throw versionTakenError(existing, `the ledger's ${existing.version}`);
  // A job for an older commit may run after the job for a newer one.
  if (existing && existing.commit !== commit && (await repository.isAncestor(commit, existing.commit))) {
    const warnings = [{ message: `${showRelease(existing)} is from a later commit, so this one is not released` }];
    return { ...unchanged, release: existing, action: 'none', warnings };
  }

  const outside = checkOutsideUses(context, built.content);
  const { version, ...choice }: Choice = last
    ? await chooseVersion(context, built.content, last)
    : { version: context.version ?? FIRST_VERSION, reasons: [] };
  const manifest = toDigest(createModuleManifest({ module, version, commit }, built.archive));
  const release = {
    module,
    name,
    version,
    digest,
    manifest,
    commit,
    time: currentTimestamp(),
  };
  const warnings = [...outside, ...warnOfUnrecordedTags(origin, module, [...recorded, release])];
  return { ...built, ...choice, recorded, release, action: 'release', warnings };
}
