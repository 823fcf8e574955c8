// Tests of the case runner itself: a step that cannot fail would let every case that uses it pass.
import { runInProcess } from '../../../testing/in-process.mjs';
import { runCase } from '../../../testing/steps.mjs';

const MANIFEST = '{ "module": { "net": { "source": "fernlab/net/aws", "version": "~> 5.1" } } }\n';

/** `pin` makes two requests here: one for service discovery, and one for the list of versions. */
function afterPin(step) {
  const upstream = ['module registry.terraform.io/fernlab/net/aws 5.2.0'];
  const files = new Map([['main.tf.json', { before: MANIFEST }]]);
  return runCase({ upstream, files, steps: ['run 0 pin', step] }, runInProcess);
}

test.each(['requests 2', 'requests 1 /versions', 'requests <=2', 'requests <=3'])('`%s` passes', (step) =>
  expect(afterPin(step)).resolves.toBeUndefined(),
);

test.each([
  ['requests 1', '2 requests, want exactly 1'],
  ['requests 3', '2 requests, want exactly 3'],
  ['requests <=1', '2 requests, want at most 1'],
  ['requests <2', 'the count must be N or <=N'],
])('`%s` fails', (step, message) => expect(afterPin(step)).rejects.toThrow(message));
