// Tracks a Dockerfile's build arguments (`ARG`) and their defaults.
import type { Instruction, Word } from '../../syntax/dockerfile';
import { unique } from '../../util/collections';

export interface Argument {
  readonly name: string;
  readonly instruction: Instruction;
  /** The default, as it is written. */
  readonly word: Word;
  /** The default with its own variables filled in. */
  readonly expanded: string;
  /** If the default is just another argument, as in `ARG B=$A`: the argument whose default has the actual text. */
  readonly origin?: Argument;
  /** Its own name, and those of the arguments that its default comes from. */
  readonly chain: readonly string[];
}

const VARIABLE = /\$(?:\{(\w+)[^}]{0,200}\}|(\w+))/g;
const PLAIN_VARIABLE = /\$(?:\{(\w+)\}|(\w+))/g;
const MAX_VALUE_LENGTH = 1000;

/** The arguments that are visible at some point of a Dockerfile. */
export class ArgumentScope {
  private readonly visible = new Map<string, Argument>();

  /** `global` holds the arguments before the first `FROM`. A stage inherits one by declaring it without a default. */
  constructor(private readonly global?: ArgumentScope) {}

  declare(instruction: Instruction): Argument[] {
    return instruction.args().flatMap((declaration) => {
      const [name = ''] = declaration.value.split('=', 1);
      const word = declaration.slice(name.length + 1);
      if (word.value === '') {
        const inherited = this.global?.visible.get(name);
        if (inherited) this.visible.set(name, inherited);
        return [];
      }
      const argument = {
        name,
        instruction,
        word,
        expanded: this.expand(word.value),
        origin: this.findWholeArgument(word.value),
        chain: unique([name, ...this.listChain(word.value)]),
      };
      this.visible.set(name, argument);
      return [argument];
    });
  }

  /** Fills in the defaults that are known, and leaves the other variables. */
  expand(text: string): string {
    return text
      .slice(0, MAX_VALUE_LENGTH)
      .replace(
        PLAIN_VARIABLE,
        (variable, a?: string, b?: string) => this.visible.get(a ?? b ?? '')?.expanded ?? variable,
      )
      .slice(0, MAX_VALUE_LENGTH);
  }

  /** If `text` is exactly one variable: the argument whose default has the actual text. */
  findWholeArgument(text: string): Argument | undefined {
    const argument = this.findNamed(text);
    return argument?.origin ?? argument;
  }

  /** If `text` is exactly one variable: the names of the arguments that a build could set to replace its value. */
  listChain(text: string): readonly string[] {
    return this.findNamed(text)?.chain ?? [];
  }

  /** The arguments that `text` uses as part of a longer value. */
  findEmbeddedArguments(text: string): Argument[] {
    if (this.findWholeArgument(text)) return [];
    return [...text.matchAll(VARIABLE)].flatMap(
      ([, braced, bare]) => this.findWholeArgument(`$${braced ?? bare}`) ?? [],
    );
  }

  private findNamed(text: string): Argument | undefined {
    const [, braced, bare] = /^\$(?:\{(\w+)\}|(\w+))$/.exec(text) ?? [];
    return this.visible.get(braced ?? bare ?? '');
  }
}
