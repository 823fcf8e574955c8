// Updates .terraform.lock.hcl when a provider's version changes.
import type { EditContext } from '../../model/ecosystem';
import { PinnerError, resolveError, toProblems } from '../../model/error';
import type { Pin } from '../../model/reference';
import { replace } from '../../syntax/edits';
import { quote } from '../../syntax/hcl/tree';
import { matchNewlines, placeAt } from '../../syntax/lines';
import { joinPath } from '../../util/paths';
import { PROVIDER_DIALECT } from '../../versioning/terraform';
import { TERRAFORM_REGISTRY } from './address';
import { NATIVE_LOCK } from './files';
import { parseNativeLock } from './native-lock';

/** Runs `providers lock` on a temporary configuration with only this provider, and returns its lock block. */
export async function generateLockBlock(
  tools: EditContext['tools'],
  address: string,
  version: string,
): Promise<string> {
  const requirement = `pinned = { source = ${quote(address)}, version = ${quote(version)} }`;
  const results = await tools.run({
    commands: address.startsWith(`${TERRAFORM_REGISTRY}/`) ? ['terraform', 'tofu'] : ['tofu', 'terraform'],
    args: ['providers', 'lock', '-no-color'],
    files: new Map([['main.tf', `terraform {\n  required_providers {\n    ${requirement}\n  }\n}\n`]]),
    folder: '.',
    env: { CHECKPOINT_DISABLE: '1', TF_IN_AUTOMATION: '1' },
    collect: [NATIVE_LOCK],
  });
  const text = results.get(NATIVE_LOCK) ?? '';
  const block = parseNativeLock({ path: NATIVE_LOCK, text }).get(address);
  if (block?.version === version) return text.slice(block.start, block.end);
  throw resolveError(`\`providers lock\` did not lock ${address} at ${version}`, 'run it by hand to see why');
}

/** Replaces a provider's whole block in the native lock when its version changes, so that no old hash remains. */
export async function renewNativeLock(
  context: EditContext,
  root: string,
  address: string,
  pin: Pin,
  getLockBlock: (address: string, version: string) => Promise<string>,
): Promise<void> {
  const file = context.after.read(joinPath(root, NATIVE_LOCK));
  const old = file && parseNativeLock(file).get(address);
  if (!file || !old || PROVIDER_DIALECT.compare(old.version, pin.value) === 0) return;
  const block = await getLockBlock(address, pin.value).catch((error: unknown) => {
    throw new PinnerError(toProblems(error, { name: address, requested: pin.value, ...placeAt(file, old.start) }));
  });
  const countPlatforms = (text: string): number => text.split('"h1:').length;
  if (countPlatforms(block) < countPlatforms(file.text.slice(old.start, old.end))) {
    context.warn(
      `${file.path} had h1 hashes of ${address} for more platforms: \`tofu providers lock -platform=…\` adds them again`,
    );
  }
  context.edit([replace(file.path, old, matchNewlines(file, block, old.start))]);
}
