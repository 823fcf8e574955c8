// This test has a file of its own because undici keeps the first timer that it creates, which must be a fake one.
import { setImmediate as nextTurn } from 'node:timers/promises';
import { client, serve } from './support/http';

afterEach(() => jest.useRealTimers());

test('a host that never answers is reported', async () => {
  jest.useFakeTimers({ doNotFake: ['nextTick', 'queueMicrotask', 'setImmediate'] });
  // Instead of answering, the server moves the clock forward until the client hangs up.
  const { url, seen } = await serve(async ({ socket }) => {
    while (!socket.destroyed) {
      jest.advanceTimersByTime(100);
      await nextTurn();
    }
  });
  await expect(client().fetch(url)).rejects.toThrow('cannot be reached: Headers Timeout Error');
  expect(seen).toHaveLength(2);
});
