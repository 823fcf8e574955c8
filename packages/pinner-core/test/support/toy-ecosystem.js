// An ecosystem for testing the engine. A `deps.toy` file has a `name = version` on each line, and `*` floats.
import { PinnerError, resolveError } from '../../src/model/error';

const LINE = /^(\w+) = (\S+)$/d;

function extract({ path, text }) {
  return [...text.matchAll(/^.+$/gm)].map(({ 0: line, index }) => {
    const match = LINE.exec(line);
    if (!match) throw new PinnerError({ code: 'parse', message: `cannot read "${line}"`, path });
    const [, name, written] = match;
    const span = { start: index + match.indices[2][0], end: index + line.length };
    const base = { name, path, span, written, coordinates: { type: 'generic', name } };
    if (written === '?') return { ...base, state: 'broken', problem: { code: 'parse', message: 'no version' } };
    return { ...base, state: 'pinnable', pin: written === '*' ? undefined : { value: written }, data: {} };
  });
}

const target = ({ name }) => ({
  address: { package: name },
  evidence: 'registry',
  parsePin: (value) => ({ value }),
  satisfies: () => true,
  async resolve() {
    if (name === 'missing') throw resolveError('there is no such package');
    return { value: '1.0' };
  },
});

const READER = {
  extract,
  link: (view) => ({ references: [...view.own.values()].flat() }),
  target,
  rewrite: ({ reference: { path, span }, pin }) => ({ edits: [{ path, ...span, text: pin.value }] }),
};

/** A test sets `overrides` to methods that replace the reader's correct ones. */
export const toy = {
  name: 'toy',
  enabledByDefault: true,
  patterns: ['deps.toy'],
  overrides: {},
  load: async () => ({ ...READER, ...toy.overrides }),
};
