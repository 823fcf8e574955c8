// Build arguments, as far as a Dockerfile alone says what they hold.
import type { Instruction, Word } from '../../syntax/dockerfile';

export interface Argument {
  readonly name: string;
  readonly instruction: Instruction;
  /** The default, as it is written. */
  readonly word: Word;
  /** The default with its own variables filled in. */
  readonly expanded: string;
  /** The argument whose default is this one's whole value, as in `ARG B=$A`. */
  readonly origin?: Argument;
}

const VARIABLE = /\$(?:\{(\w+)[^}]{0,200}\}|(\w+))/g;
const PLAIN_VARIABLE = /\$(?:\{(\w+)\}|(\w+))/g;
const MAX_VALUE_LENGTH = 1000;

/** The arguments that are visible at some point of a Dockerfile. */
export class ArgumentScope {
  private readonly visible = new Map<string, Argument>();

  /** `global` holds those before the first `FROM`, which a stage takes over by naming them. */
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

  /** For a text that is one variable and no more: the argument in whose default the value is written. */
  findWholeArgument(text: string): Argument | undefined {
    const [, braced, bare] = /^\$(?:\{(\w+)\}|(\w+))$/.exec(text) ?? [];
    const argument = this.visible.get(braced ?? bare ?? '');
    return argument?.origin ?? argument;
  }

  /** The arguments that make up only a part of a text. */
  findEmbeddedArguments(text: string): Argument[] {
    if (this.findWholeArgument(text)) return [];
    return [...text.matchAll(VARIABLE)].flatMap(
      ([, braced, bare]) => this.findWholeArgument(`$${braced ?? bare}`) ?? [],
    );
  }
}
