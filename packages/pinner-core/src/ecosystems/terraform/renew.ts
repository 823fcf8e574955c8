// Updates .terraform.lock.hcl when a provider's version changes.
import type { EditContext, PinChange } from '../../model/ecosystem';
import { PinnerError, toProblems } from '../../model/error';
import { replace } from '../../syntax/edits';
import { matchNewlines, placeAt } from '../../syntax/lines';
import { remember, uniqueBy } from '../../util/collections';
import { folderOf, joinPath } from '../../util/paths';
import { PROVIDER_DIALECT } from '../../versioning/terraform';
import type { Data, Repair } from './data';
import { NATIVE_LOCK } from './files';
import { generateLockBlock } from './lock-block';
import { parseNativeLock, qualifyAddress, readNativeLock } from './native-lock';
import { proveLockEdit } from './proof';

type Context = EditContext<Data, Repair>;

/** The version that a folder's native lock must hold for a provider, if it has an entry for it. */
export interface Renewal {
  readonly folder: string;
  readonly address: string;
  readonly version: string;
}

function listRenewalsOfChange({ before, repairs }: Context, { reference, pin }: PinChange<Data>): Renewal[] {
  const { data, path, destination = path, written } = reference;
  if (data.kind !== 'provider' || data.need.status !== 'effective' || !data.need.address) return [];
  const [provider, host] = [data.need.address, data.address.slice(0, data.address.indexOf('/'))];
  const toRenewal = (folder: string): Renewal => {
    const address = qualifyAddress(provider, readNativeLock(before, folder), host);
    return { folder, address, version: pin.value };
  };
  // A unit's lock that contradicts the old constraint and is no defect follows a constraint that overrides this one.
  const followsPin = ({ folder, address }: Renewal): boolean =>
    PROVIDER_DIALECT.satisfies(readNativeLock(before, folder).get(address)?.version ?? '', written) ||
    repairs.some((repair) => repair.kind === 'lock' && repair.folder === folder && repair.address === address);
  const folders = data.consumers.listFolders(destination);
  const units = folders.flatMap((folder) => data.consumers.listUnits(folder)).map((unit) => toRenewal(unit.folder));
  return [...folders.map(toRenewal), ...units.filter(followsPin)];
}

/** A new pin comes first, since a repair follows the version from before the run. */
export function listRenewals(context: Context): Renewal[] {
  const repairs = context.repairs.flatMap((repair) =>
    repair.kind === 'lock' && repair.version !== undefined ? [{ ...repair, version: repair.version }] : [],
  );
  const renewals = [...context.changes.flatMap((change) => listRenewalsOfChange(context, change)), ...repairs];
  return uniqueBy(renewals, ({ folder, address }) => `${folder}\0${address}`);
}

const countHashes = (block: string, scheme: string): number => block.split(`"${scheme}:`).length - 1;

export class NativeLockRenewer {
  private readonly blocks = new Map<string, Promise<string>>();

  constructor(private readonly context: Context) {}

  /** Replaces a provider's whole block in the native lock when its version changes, so that no old hash remains. */
  async renew({ folder, address, version }: Renewal): Promise<void> {
    const { context } = this;
    const path = joinPath(folder, NATIVE_LOCK);
    const file = context.after.read(path);
    const old = file && parseNativeLock(file).get(address);
    if (!file || !old || PROVIDER_DIALECT.compare(old.version, version) === 0) return;
    const where = { name: address, requested: version, ...placeAt(file, old.start) };
    const outside = [path, ...this.listLinks(path)].find((each) => !context.isInScope(each));
    if (outside !== undefined) {
      const message = `the pin needs a change of ${outside}, which is outside this run`;
      const hint = `pin a folder that contains ${folderOf(outside)} too`;
      throw new PinnerError({ ...where, code: 'write', message, hint });
    }
    const block = await this.getBlock({ folder, address, version }).catch((error: unknown) => {
      throw new PinnerError(toProblems(error, where));
    });
    const oldBlock = file.text.slice(old.start, old.end);
    const losesHashes =
      countHashes(block, 'h1') < countHashes(oldBlock, 'h1') ||
      (countHashes(block, 'zh') === 0 && countHashes(oldBlock, 'zh') > 0);
    if (losesHashes && context.config.terraform.platforms.length === 0) {
      context.warn(`${path} had hashes of ${address} for more platforms: list them under \`[terraform] platforms\``);
    }
    context.edit([replace(path, old, matchNewlines(file, block, old.start))]);
    await proveLockEdit(file, context.after.read(path) ?? file, address, version);
  }

  private async getBlock({ folder, address, version }: Renewal): Promise<string> {
    const mirror = await this.context.ask(async (lookups) =>
      (await lookups.terraform()).findProviderMirror(address, version, folder),
    );
    return remember(this.blocks, `${address} ${version} ${mirror?.location}`, () =>
      generateLockBlock(this.context, address, version, mirror),
    );
  }

  /** The paths of the native locks that are this file, through symbolic links. */
  private listLinks(path: string): string[] {
    const { before } = this.context;
    return before.glob([`**/${NATIVE_LOCK}`]).filter((each) => before.realPath(each) === before.realPath(path));
  }
}
