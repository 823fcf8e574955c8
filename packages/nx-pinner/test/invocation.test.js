import { chooseBase, parseInvocation } from '../src/invocation';

const invocation = (line) => parseInvocation(['node', 'nx', ...line.split(' ')], { defaultBase: 'trunk' });

test.each([
  ['affected -t pin-check', {}, 'trunk'],
  ['--verbose affected:pin-check', { PINNER_BASE: '' }, 'trunk'],
  ['affected -t pin-check', { NX_BASE: 'nx' }, 'nx'],
  ['affected --base flag -t pin-check', { NX_BASE: 'nx' }, 'flag'],
  ['affected -t pin-check --base=flag', { PINNER_BASE: 'own' }, 'own'],
  ['affected -t pin-check --uncommitted', {}, 'HEAD'],
  ['affected -t pin-check --files a/main.tf', {}, undefined],
  ['affected -t pin-check', { NX_BASE: '4b825dc642cb6eb9a060e54bf8d69288fbee4904' }, undefined],
  ['run-many -t pin-check -p affected', { NX_BASE: 'nx' }, undefined],
  ['run-many -t pin-check', { PINNER_BASE: 'own' }, 'own'],
  ['run a:pin-check -- --base=flag', { PINNER_BASE: 'own' }, 'flag'],
])('the base of `nx %s` with %j is %s', (line, env, base) => {
  expect(chooseBase(invocation(line), env)).toBe(base);
});
