// How one host's requests are spaced and retried, on a simulated clock.
import { HostQueue } from '../src/host/http/host-queue';

beforeEach(() => jest.useFakeTimers());
afterEach(() => jest.useRealTimers());

async function runAll(count, answer) {
  const [queue, startedAt] = [new HostQueue(), Date.now()];
  const request = () => ({
    send: async () => ({ status: await answer(), header: () => undefined }),
    onRetry() {},
    toError: ({ status }) => new Error(String(status)),
  });
  const results = Promise.allSettled(Array.from({ length: count }, () => queue.run(request())));
  await jest.runAllTimersAsync();
  const failed = (await results).filter(({ status }) => status === 'rejected').length;
  return { failed, seconds: (Date.now() - startedAt) / 1000 };
}

test('a host that allows one request a second answers them all', async () => {
  let answeredAt = 0;
  const { failed, seconds } = await runAll(100, () => {
    if (Date.now() - answeredAt < 1000) return 429;
    answeredAt = Date.now();
    return 200;
  });
  expect(failed).toBe(0);
  expect(seconds).toBeLessThan(200);
});

const after = (seconds, status) => new Promise((resolve) => setTimeout(resolve, seconds * 1000, status));

test('a 504 that comes late is retried', async () => {
  let count = 0;
  expect(await runAll(1, () => (count++ === 0 ? after(60, 504) : 200))).toMatchObject({ failed: 0 });
});

test('a host that works on two slow requests at a time, and refuses the rest, answers them all', async () => {
  let open = 0;
  const answer = () => (open >= 2 ? 429 : (open++, after(20, 200).finally(() => open--)));
  expect(await runAll(24, answer)).toMatchObject({ failed: 0 });
});

test.each([
  ['always answers 429', () => 429],
  ['takes five seconds for each 429', () => after(5, 429)],
  ['never connects', () => new Promise((_, reject) => setTimeout(reject, 12_000, new Error('timeout')))],
])('a host that %s is reported within 30 seconds', async (_, answer) => {
  const { failed, seconds } = await runAll(100, answer);
  expect(failed).toBe(100);
  expect(seconds).toBeLessThan(30);
});
