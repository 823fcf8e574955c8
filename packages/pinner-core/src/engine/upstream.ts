// `audit --outdated` and `--verify`: what the registries say of each pin today.
import { type Problem, problemsOf, throwIfAny } from '../model/error';
import type { Pin, Resolving } from '../model/reference';
import type { Finding } from '../model/report';
import { findingAt } from './judge';
import { Network } from './network';
import type { AuditOptions } from './options';
import { isPinnable, keep, type Pinnable } from './resolver';
import { contextOf } from './scanner';
import type { Session } from './session';
import type { Survey } from './survey';

interface Held {
  readonly found: Pinnable;
  readonly requested: string;
  readonly pin: Pin;
}

type Question = (held: Held, context: Resolving) => Promise<Finding | undefined>;

const shown = ({ value, label }: Pin): string => (label === undefined ? value : `${value} (${label})`);

const outdated: Question = async ({ found, requested, pin }, context) => {
  const { target, name } = found.reference;
  const [wanted, newest] = await Promise.all([target.resolve(requested, context), target.newest(requested, context)]);
  const isBehind = wanted.value !== pin.value;
  const isCapped = newest !== undefined && !target.satisfies(wanted, target.retarget(requested, newest));
  if (!isBehind && !isCapped) return undefined;
  const inside = isBehind ? `the newest inside ${requested || 'the request'} is ${shown(wanted)}` : undefined;
  const message = [`pinned at ${shown(pin)}`, inside, newest && `the newest of all is ${newest}`];
  const hint = `run \`pinner pin --update ${name}${isBehind ? '' : ` --to ${newest}`}\``;
  return findingAt(found, { kind: 'outdated', message: message.filter(Boolean).join('; '), hint });
};

const moved: Question = async ({ found, requested, pin }, context) => {
  const message = await found.reference.target.verify(pin, requested, context);
  const hint = `find out why; \`pinner pin --update ${found.reference.name}\` takes what is there now`;
  return message === undefined ? undefined : findingAt(found, { kind: 'moved', message, hint });
};

/** Asks about every pin in parallel, but for those that `refused` names. If any lookup fails, throws with all that did. */
export async function upstreamFindings(
  session: Session,
  { scan, matches }: Survey,
  refused: readonly Finding[],
  options: AuditOptions,
): Promise<Finding[]> {
  const off = new Set(refused.map(({ path, line, column }) => [path, line, column].join()));
  const held = scan.references.filter(isPinnable).flatMap((found) => {
    const { reference, place } = found;
    const isRefused = off.has([place.path, place.line, place.column].join());
    return reference.pin && !isRefused ? [keep(found, reference.pin, matches.get(found))] : [];
  });
  const pins = new Map<unknown, Pin>(held.map(({ found, pin }) => [found.reference, pin]));
  const pinOf: Resolving['pinOf'] = (reference) => Promise.resolve(pins.get(reference));
  const questions = [...(options.outdated ? [outdated] : []), ...(options.verify ? [moved] : [])];
  const problems: Problem[] = [];
  const answers = await Network.use(session, options, (network) =>
    Promise.all(
      held.flatMap((each) =>
        questions.map((question) =>
          network
            .ask((lookups) => question(each, { lookups, pinOf }))
            .catch((error: unknown) => void problems.push(...problemsOf(error, contextOf(each.found)))),
        ),
      ),
    ),
  );
  throwIfAny(problems);
  return answers.flatMap((answer) => answer ?? []);
}
