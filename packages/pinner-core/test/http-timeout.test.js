// This test has a file of its own because undici keeps the first timer that it creates, which must be a fake one.
import { setImmediate as nextTurn } from 'node:timers/promises';
import { client, serve } from './support/http';

beforeAll(() => jest.useFakeTimers({ doNotFake: ['nextTick', 'queueMicrotask', 'setImmediate'] }));
afterAll(() => jest.useRealTimers());

/** A server that moves the clock forward, and answers after `seconds` unless the client has hung up. */
const slowServer = (seconds) =>
  serve(async ({ socket }, response) => {
    for (let ms = 0; ms < seconds * 1000 && !socket.destroyed; ms += 100) {
      jest.advanceTimersByTime(100);
      await nextTurn();
    }
    response.end();
  });

test.each([
  [115, {}],
  [200, { PINNER_TIMEOUT: '300' }],
])('a first byte may take %i seconds with %j', async (seconds, env) => {
  expect(await client(env).fetch((await slowServer(seconds)).url)).toMatchObject({ status: 200 });
});

test('a host that never answers is reported, with the name of the setting', async () => {
  const { url, seen } = await slowServer(Infinity);
  const problems = [{ hint: expect.stringContaining('PINNER_TIMEOUT') }];
  await expect(client().fetch(url)).rejects.toMatchObject({ problems });
  expect(seen).toHaveLength(1);
});
