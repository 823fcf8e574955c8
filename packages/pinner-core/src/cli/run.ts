import { Command, CommanderError, Option } from 'commander';
import { version } from '../../package.json';
import { messageOf, toProblems, usageError } from '../model/error';
import { isSbomFormat, type Outcome, render, type Rendered } from '../report/render';
import { safeLine } from '../util/safe-text';
import { addCommonFlags, type Flags, optionsOf, statusList, targetFolder } from './flags';
import { print, type Terminal, wantsColor } from './terminal';
import { addToolchainCommands } from './toolchain';

/** An action imports its part of the engine itself, so that a run loads only the command that was called. */
type Action = (flags: Flags, terminal: Terminal, args: string[]) => Promise<Outcome>;

const DEFAULT_HELP_WIDTH = 80;

/** Runs a command and renders its outcome. */
async function perform(command: Command, action: Action, terminal: Terminal): Promise<Rendered> {
  const flags = command.optsWithGlobals<Flags>();
  let outcome: Outcome;
  try {
    if (isSbomFormat(flags.format) && (command.name() !== 'audit' || flags.fix))
      throw usageError(
        `--format ${flags.format} exports the inventory`,
        `run \`pinner audit --format ${flags.format}\``,
      );
    outcome = await action(flags, terminal, command.args);
  } catch (error) {
    outcome = { problems: toProblems(error) };
  }
  const { format, verbose, status, summary, outdated } = flags;
  return render(outcome, {
    format,
    verbose,
    status,
    summary,
    outdated,
    color: wantsColor(terminal),
    path: targetFolder(flags, terminal),
  });
}

/** `--turbo` counts only when Turborepo runs the script. Run by hand, no other task would check the remaining files. */
const turboTask = ({ turbo }: Flags, { env }: Terminal): Flags['turbo'] => (env.TURBO_HASH ? turbo : undefined);

async function runCheck(flags: Flags, terminal: Terminal): Promise<Outcome> {
  const [task, options] = [turboTask(flags, terminal), optionsOf(flags, terminal)];
  const report =
    typeof task === 'string'
      ? await (await import('../task-runners/turbo/check')).checkTask(task, options)
      : await (await import('../commands/check')).check(options);
  return { command: 'check', report };
}

async function runPin(flags: Flags, terminal: Terminal, args: string[] = []): Promise<Outcome> {
  const pin = turboTask(flags, terminal)
    ? (await import('../task-runners/turbo/pin')).pinTask
    : (await import('../commands/pin')).pin;
  const only = args.length > 0 ? args : undefined;
  return { command: 'pin', report: await pin({ ...optionsOf(flags, terminal), only }), dryRun: flags.dryRun };
}

async function runPublish(flags: Flags, terminal: Terminal, modules: string[]): Promise<Outcome> {
  if (flags.offline) throw usageError('publish needs the ledger on origin', 'leave out --offline');
  const { publish } = await import('../commands/publish');
  const report = await publish({ ...optionsOf(flags, terminal), modules, key: flags.key });
  return { command: 'publish', report, dryRun: flags.dryRun };
}

function program(terminal: Terminal, finish: (result: Rendered) => void): Command {
  const pinner = addCommonFlags(new Command('pinner'))
    .description('Pins floating references to exact versions, commits and digests, and checks them offline.')
    .version(version)
    .configureHelp({ showGlobalOptions: true })
    .configureOutput({
      writeOut: (text) => terminal.stdout.write(text),
      writeErr: (text) => terminal.stderr.write(text),
      getOutHelpWidth: () => terminal.stdout.columns ?? DEFAULT_HELP_WIDTH,
      getErrHelpWidth: () => terminal.stderr.columns ?? DEFAULT_HELP_WIDTH,
    })
    .exitOverride();
  const command = (name: string, description: string, action: Action): Command => {
    const added = pinner.command(name).description(description);
    return added.action(async () => finish(await perform(added, action, terminal)));
  };

  command('init', "write pinner.toml and each project's lock", async (flags) => {
    const { init } = await import('../commands/init');
    return { command: 'init', report: await init(optionsOf(flags, terminal)), dryRun: flags.dryRun };
  })
    .option('--all', 'switch on every ecosystem that is off by default')
    .option('--baseline', "record today's floating references, so that only new ones fail the check");
  command('pin', 'resolve floating references, rewrite them, and lock them', runPin)
    .argument('[name-or-path...]', 'pin only the references with these names, or in these files or folders')
    .option('--keep-going', 'write what can be pinned, list the rest, and exit 1')
    .option(
      '--update [name]',
      'resolve pins again within the range or tag that was originally requested: all, or those of one name',
    )
    .option('--to <version>', 'with --update NAME: go to this version, tag or ref')
    .option('--latest', 'with --update: go to the newest release of all, in the same tag family')
    .option('--min-age <age>', 'with --update: take no release that is younger, such as 7d (default: update.min_age)')
    .option('--next-wave', 'with --update: move only the next wave of update.waves')
    .option(
      '--prove',
      'before writing, have tofu, terragrunt, helm, helmfile and kustomize confirm that only pins change',
    )
    .option('--turbo', "under Turborepo: pin only this package's projects");
  command('check', 'compare sources, locks and policy, offline', runCheck)
    .addOption(
      new Option('--installed', 'also compare the downloaded modules and charts with the lock').conflicts('turbo'),
    )
    .addOption(
      new Option('--turbo <task>', "under Turborepo: check only this task's share").choices(['package', 'shared']),
    );
  command('audit', 'list every reference with its status', async (flags) => {
    if (flags.fix) return runPin(flags, terminal);
    const { audit } = await import('../commands/audit');
    return { command: 'audit', report: await audit(optionsOf(flags, terminal)) };
  })
    .option('--status <a,b>', 'list only the references with these statuses', statusList)
    .option('--summary', 'print the totals, and do not list the references')
    .option('--outdated', 'ask the registries for newer versions')
    .option('--verify', 'ask the registries whether each pin is still there, and its tag still points at it')
    .addOption(new Option('--fix', 'do what `pin` does').conflicts(['outdated', 'verify', 'status', 'summary']));
  command(
    'explain <name-or-path>',
    'show the request, pin, evidence and rule of a reference',
    async (flags, _, [subject = '']) => {
      const { explain } = await import('../commands/explain');
      return { command: 'explain', report: await explain(subject, optionsOf(flags, terminal)) };
    },
  );
  command('publish [module...]', 'release the modules of [publish] that have changed', runPublish)
    .option('--key <file>', 'the private key, or its KMS address (default: COSIGN_PRIVATE_KEY)')
    .option('--to <version>', 'release one module as this version');
  command(
    'verify-release <source> <version>',
    'check one release against [[attest]], and show who built it from what',
    async (flags, _, [source = '', release = '']) => {
      const { verifyRelease } = await import('../commands/verify-release');
      return { command: 'verify-release', report: await verifyRelease(source, release, optionsOf(flags, terminal)) };
    },
  );
  addToolchainCommands(pinner, terminal, finish);
  return pinner;
}

/** Runs `pinner` with these arguments, prints to the terminal's streams, and returns the exit code. */
export async function runCli(args: readonly string[], terminal: Terminal): Promise<number> {
  let exitCode = 0;
  const finish = (result: Rendered): void => {
    exitCode = result.exitCode;
    print(result, terminal);
  };
  try {
    await program(terminal, finish).parseAsync(args, { from: 'user' });
  } catch (error) {
    if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : 2;
    if (terminal.env.PINNER_DEBUG) throw error;
    const stderr = `error: ${safeLine(messageOf(error))}\n    hint: this is a fault in pinner; PINNER_DEBUG=1 shows where\n`;
    finish({ stdout: '', stderr, exitCode: 2 });
  }
  return exitCode;
}
