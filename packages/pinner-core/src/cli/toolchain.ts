import type { Command } from 'commander';
import { PinnerError, toProblems } from '../model/error';
import { render, type Rendered } from '../report/render';
import { painter } from '../report/style';
import { type Flags, optionsOf } from './flags';
import { type Terminal, wantsColor } from './terminal';

async function toolchain(command: 'status' | 'ensure', flags: Flags, terminal: Terminal): Promise<Rendered> {
  const { format } = flags;
  if (format !== 'text' && format !== 'json') {
    throw new PinnerError({ code: 'usage', message: `toolchain has no ${format} format`, hint: 'choose text or json' });
  }
  const options = optionsOf(flags, terminal);
  const session = await (await import('../engine/scan/session')).openSession(options);
  const tools =
    command === 'status'
      ? (await import('../commands/toolchain/status')).listToolStatuses(session)
      : await (await import('../commands/toolchain/ensure')).ensureTools(session, options);
  return (await import('./toolchain-report')).renderTools(tools, format, painter(wantsColor(terminal)));
}

export function addToolchainCommands(program: Command, terminal: Terminal, finish: (result: Rendered) => void): void {
  const parent = program.command('toolchain').description('list or install the programs that `pin` needs');
  const add = (name: 'status' | 'ensure', description: string): void => {
    const command = parent.command(name).description(description);
    command.action(async () => {
      const flags = command.optsWithGlobals<Flags>();
      const failure = (error: unknown): Promise<Rendered> =>
        render({ problems: toProblems(error) }, { format: flags.format, color: wantsColor(terminal) });
      finish(await toolchain(name, flags, terminal).catch(failure));
    });
  };
  add('status', 'list the programs that this repository needs');
  add('ensure', 'install the missing ones through mise, if [toolchain] install allows it');
}
