// Runs templates without values: every branch is taken, and the output is a term.
import { remember } from '../../../util/collections';
import { FUNCTIONS, literalOf } from './functions';
import { type Body, type Branch, type Operand, type Pipeline, Unreadable } from './syntax';
import { ANY, choice, EMPTY, field, gather, joined, rootInput, type Term, text, unknown } from './terms';

const MAX_CALLS = 200_000;

/** The variables of a block. What it assigns to an outer one is kept apart, since the block may not run. */
class Scope {
  readonly assigned = new Map<string, Term>();
  private readonly declared = new Map<string, Term>();

  constructor(
    readonly dot: Term,
    private readonly outer?: Scope,
  ) {
    if (!outer) this.declared.set('$', dot);
  }

  get(name: string): Term {
    return this.declared.get(name) ?? this.assigned.get(name) ?? this.outer?.get(name) ?? unknown();
  }

  set(name: string, value: Term, declares: boolean): void {
    (declares || this.declared.has(name) ? this.declared : this.assigned).set(name, value);
  }
}

export class Evaluator {
  /** What some function compares, cuts or otherwise computes with. */
  readonly computed = new Set<Term>();
  /** What is handed to a named template that is not in the repository. */
  readonly escaped = new Set<Term>();
  private readonly root = rootInput();
  private readonly included = new Map<Body, Map<Term, Term>>();
  private readonly running = new Set<Body>();
  private calls = 0;

  constructor(private readonly defined: (name: string) => Body | undefined) {}

  render(body: Body): Term {
    return this.run(body, new Scope(this.root));
  }

  private run(body: Body, scope: Scope): Term {
    return joined(
      body.map((node) => {
        if (typeof node === 'string') return text(node);
        if (node.kind !== 'action') return this.branch(node, scope);
        const { variables, declares } = node.pipeline;
        const value = this.pipeline(node.pipeline, scope);
        for (const name of variables) scope.set(name, value, declares);
        return variables.length === 0 ? value : EMPTY;
      }),
    );
  }

  private branch({ kind, pipeline, body, otherwise }: Branch, scope: Scope): Term {
    const condition = this.pipeline(pipeline, scope);
    const subject = kind === 'range' ? field(condition, ANY) : condition;
    const [taken, skipped] = [new Scope(kind === 'if' ? scope.dot : subject, scope), new Scope(scope.dot, scope)];
    // Of two variables, the first is the key.
    for (const name of pipeline.variables)
      taken.set(name, name === pipeline.variables.at(-1) ? subject : unknown(), true);
    const output = choice(condition, this.run(body, taken), this.run(otherwise, skipped));
    for (const name of new Set([...taken.assigned.keys(), ...skipped.assigned.keys()])) {
      scope.set(name, choice(condition, taken.get(name), skipped.get(name)), false);
    }
    return output;
  }

  private pipeline({ commands }: Pipeline, scope: Scope): Term {
    let piped: Term[] = [];
    for (const [head, ...operands] of commands) {
      if (!head) throw new Unreadable();
      const args = [...operands.map((operand) => this.operand(operand, scope)), ...piped];
      if (head.kind === 'function') piped = [this.call(head.name, args)];
      // With arguments, a field is a method, such as `.Capabilities.APIVersions.Has`.
      else piped = [args.length === 0 ? this.operand(head, scope) : this.compute(args)];
    }
    return piped[0] ?? EMPTY;
  }

  private operand(operand: Operand, scope: Scope): Term {
    if (operand.kind === 'literal') return text(operand.value);
    if (operand.kind === 'function') return this.call(operand.name, []);
    const { base, fields } = operand;
    const start = typeof base === 'string' ? (base === '' ? scope.dot : scope.get(base)) : this.pipeline(base, scope);
    return fields.reduce((term, name) => field(term, name), start);
  }

  private call(name: string, args: readonly Term[]): Term {
    if (++this.calls > MAX_CALLS) throw new Unreadable();
    const [first = EMPTY, second = EMPTY] = args;
    if (name === 'include' || name === 'template' || name === 'block') return this.include(literalOf(first), second);
    // What `set` replaces is no longer what the values file says.
    if (name === 'set') return this.compute([field(first, literalOf(second) ?? ANY), ...args.slice(2)]);
    return FUNCTIONS.get(name)?.(args) ?? this.compute(args);
  }

  private compute(args: readonly Term[]): Term {
    for (const term of args) gather(term, this.computed);
    return unknown();
  }

  private include(name: string | undefined, data: Term): Term {
    // A computed name is as a rule that of a file, included for a checksum. That file is read in its own right.
    if (name === undefined) return this.compute([data]);
    const body = this.defined(name);
    if (!body) gather(data, this.escaped);
    if (!body || this.running.has(body)) return body ? this.compute([data]) : unknown();
    const outputs = remember(this.included, body, () => new Map());
    this.running.add(body);
    const output = remember(outputs, data, () => this.run(body, new Scope(data)));
    this.running.delete(body);
    return output;
  }
}
