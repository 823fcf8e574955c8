// `pinner init` for `turbo gen`. A repository's turbo/generators/config.js re-exports this module.
import { init } from '../../commands/init';
import { PinnerError } from '../../model/error';
import { type Outcome, render } from '../../report/render';

/** The part of Plop's API that is used here. */
export interface Plop {
  getDestBasePath(): string;
  setGenerator(
    name: string,
    generator: { description: string; prompts: []; actions: (() => Promise<string>)[] },
  ): unknown;
}

async function runInit(path: string): Promise<string> {
  const outcome = await init({ path }).then(
    (report): Outcome => ({ command: 'init', report }),
    (error: unknown): Outcome => {
      if (error instanceof PinnerError) return { problems: error.problems };
      throw error;
    },
  );
  const { stdout, stderr, exitCode } = await render(outcome);
  if (exitCode !== 0) throw new Error(stderr.trimEnd());
  return (stderr + stdout).trimEnd();
}

export default function generator(plop: Plop): void {
  plop.setGenerator('pinner', {
    description: "Adds pinner.toml, the locks, and pinner's tasks and scripts",
    prompts: [],
    actions: [() => runInit(plop.getDestBasePath())],
  });
}
