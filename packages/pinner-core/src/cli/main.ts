import { Command, CommanderError, Option } from 'commander';
import { version } from '../../package.json';
import { tuneForShortRuns } from '../host/v8';
import { messageOf, toProblems } from '../model/error';
import { type Outcome, render } from '../report/render';
import { safeLine } from '../report/safe-text';
import { addCommonFlags, type Flags, optionsOf } from './flags';
import { print, wantsColor } from './terminal';
import { addToolchainCommands } from './toolchain';

/** Runs a command and prints its outcome. Each loads its part of the engine when it is the one called. */
async function perform(command: Command, action: (flags: Flags) => Promise<Outcome>): Promise<void> {
  const flags = command.optsWithGlobals<Flags>();
  let outcome: Outcome;
  try {
    outcome = await action(flags);
  } catch (error) {
    outcome = { problems: toProblems(error) };
  }
  print(await render(outcome, { format: flags.format, color: wantsColor(), path: flags.path ?? '.' }));
}

/** Outside turbo no other task takes the rest, so a script that is run by hand is the plain command. */
const turboTask = ({ turbo }: Flags): Flags['turbo'] => (process.env.TURBO_HASH ? turbo : undefined);

async function runCheck(flags: Flags): Promise<Outcome> {
  const [task, options] = [turboTask(flags), optionsOf(flags)];
  const report =
    typeof task === 'string'
      ? await (await import('../task-runners/turbo/check')).checkTask(task, options)
      : await (await import('../commands/check')).check(options);
  return { command: 'check', report };
}

async function runPin(flags: Flags): Promise<Outcome> {
  const pin = turboTask(flags)
    ? (await import('../task-runners/turbo/pin')).pinTask
    : (await import('../commands/pin')).pin;
  return { command: 'pin', report: await pin(optionsOf(flags)), dryRun: flags.dryRun };
}

function program(): Command {
  const pinner = addCommonFlags(new Command('pinner'))
    .description('Pins floating references to exact versions, commits and digests, and checks them offline.')
    .version(version)
    .configureHelp({ showGlobalOptions: true })
    .exitOverride();
  const command = (
    name: string,
    description: string,
    action: (flags: Flags, args: string[]) => Promise<Outcome>,
  ): Command => {
    const added = pinner.command(name).description(description);
    return added.action(() => perform(added, (flags) => action(flags, added.args)));
  };

  command('init', "write pinner.toml and each project's lock", async (flags) => {
    const { init } = await import('../commands/init');
    return { command: 'init', report: await init(optionsOf(flags)), dryRun: flags.dryRun };
  });
  command('pin', 'resolve floating references, rewrite them, and lock them', runPin)
    .option('--update [name]', 'resolve pins again inside their first request: all, or those of one name')
    .option('--to <version>', 'with --update NAME: go to this version, tag or ref')
    .option('--turbo', "under Turborepo: pin only this package's projects");
  command('check', 'compare sources, locks and policy, offline', runCheck).addOption(
    new Option('--turbo <task>', "under Turborepo: check only this task's share").choices(['package', 'shared']),
  );
  command('audit', 'list every reference with its status', async (flags) => {
    if (flags.fix) return runPin(flags);
    const { audit } = await import('../commands/audit');
    return { command: 'audit', report: await audit(optionsOf(flags)) };
  })
    .option('--outdated', 'ask the registries for newer versions')
    .option('--verify', 'ask the registries whether each pin is still there, and its tag still points at it')
    .addOption(new Option('--fix', 'do what `pin` does').conflicts(['outdated', 'verify']));
  command(
    'explain <name-or-path>',
    'show the request, pin, evidence and rule of a reference',
    async (flags, [subject = '']) => {
      const { explain } = await import('../commands/explain');
      return { command: 'explain', report: await explain(subject, optionsOf(flags)) };
    },
  );
  addToolchainCommands(pinner);
  return pinner;
}

export async function main(): Promise<void> {
  tuneForShortRuns();
  try {
    await program().parseAsync();
  } catch (error) {
    if (error instanceof CommanderError) {
      process.exitCode = error.exitCode === 0 ? 0 : 2;
    } else if (process.env.PINNER_DEBUG) {
      throw error;
    } else {
      const stderr = `error: ${safeLine(messageOf(error))}\n    hint: this is a fault in pinner; PINNER_DEBUG=1 shows where\n`;
      print({ stdout: '', stderr, exitCode: 2 });
    }
  }
}
