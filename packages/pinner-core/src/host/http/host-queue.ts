import pLimit from 'p-limit';
import { PinnerError } from '../../model/error';
import type { HttpResponse } from './response';

const REQUESTS_PER_HOST = 16;
const ATTEMPTS = 4;
/** No retry starts later than this, so that with the time to connect a dead host is reported within 30 seconds. */
const RETRY_WINDOW_MS = 16_000;
/** The bounds of the pause between the requests to a host that has answered 429. */
const [MIN_INTERVAL_MS, MAX_INTERVAL_MS] = [100, 4000];

/** Why an attempt failed: the status of the answer, or the error that came instead of one. */
export interface Failure {
  readonly status?: number;
  readonly error?: unknown;
  readonly retryAfterMs?: number;
}

interface QueuedRequest {
  send(): Promise<HttpResponse>;
  onRetry(failure: Failure): void;
  toError(failure: Failure): Error;
}

const sleep = (ms: number): Promise<void> => new Promise((resolve) => setTimeout(resolve, ms));

function readRetryAfter(response: HttpResponse): number | undefined {
  const header = response.header('retry-after') ?? '';
  const asked = /^\d+$/.test(header) ? Number(header) * 1000 : Date.parse(header) - Date.now();
  return Number.isNaN(asked) ? undefined : Math.max(0, asked);
}

async function attempt(request: QueuedRequest): Promise<{ response: HttpResponse } | Failure> {
  try {
    const response = await request.send();
    const { status } = response;
    const isAnswer = status !== 429 && (status < 500 || status === 501);
    return isAnswer ? { response } : { status, retryAfterMs: readRetryAfter(response) };
  } catch (error) {
    if (error instanceof PinnerError) throw error;
    return { error };
  }
}

/**
 * The requests to one host. It limits how many run at once, and retries a failed one a few times. After a 429 it spaces
 * them out, and keeps trying for as long as the host answers some of them.
 */
export class HostQueue {
  private readonly limit = pLimit(REQUESTS_PER_HOST);
  /** Set when the host has used up its retries, so that its queued and later requests fail at once. */
  private failure?: Failure;
  private intervalMs = 0;
  private nextTurnAt = 0;
  private slowedAt = 0;
  private answeredAt = 0;
  /** When each request that still waits for its answer was sent. */
  private readonly waiting = new Map<QueuedRequest, number>();

  run(request: QueuedRequest): Promise<HttpResponse> {
    return this.limit(async () => {
      let startedAt = Date.now();
      for (let failures = 0; ;) {
        while (!this.failure && !this.takeTurn()) await sleep(this.nextTurnAt - Date.now());
        if (this.failure) throw request.toError(this.failure);
        const sentAt = Date.now();
        this.waiting.set(request, sentAt);
        const outcome = await attempt(request).finally(() => this.waiting.delete(request));
        if ('response' in outcome) return this.noteAnswer(outcome.response);

        const isThrottled = outcome.status === 429;
        if (isThrottled) this.slowDown(sentAt);
        else failures += 1;
        // The host is alive if it was only slow to fail, or is busy with the requests that it did accept.
        const isQuick = Date.now() - sentAt < MAX_INTERVAL_MS;
        if (isThrottled ? isQuick && this.isBusy() : outcome.status !== undefined) startedAt = Date.now();
        const delay = outcome.retryAfterMs ?? (isThrottled ? 0 : 125 * 2 ** failures * (1 + Math.random() / 2));
        const deadline = Math.max(startedAt, this.intervalMs > 0 ? this.answeredAt : 0) + RETRY_WINDOW_MS;
        if (failures >= ATTEMPTS || Date.now() + delay > deadline) {
          // A 500 may be about this one path; anything else is about the host.
          if (outcome.status !== 500) this.failure = outcome;
          throw request.toError(outcome);
        }
        request.onRetry(outcome);
        await sleep(delay);
      }
    });
  }

  private isBusy(): boolean {
    return [...this.waiting.values()].some((sentAt) => Date.now() - sentAt > MAX_INTERVAL_MS);
  }

  private takeTurn(): boolean {
    if (Date.now() < this.nextTurnAt) return false;
    this.nextTurnAt = Date.now() + this.intervalMs;
    return true;
  }

  private noteAnswer(response: HttpResponse): HttpResponse {
    this.answeredAt = Date.now();
    this.intervalMs = Math.floor(this.intervalMs * 0.95);
    return response;
  }

  /** A request that was sent before the last slowing says nothing about the present pace. */
  private slowDown(sentAt: number): void {
    if (sentAt < this.slowedAt) return;
    this.slowedAt = Date.now();
    this.intervalMs = Math.min(Math.max(Math.ceil(this.intervalMs * 1.5), MIN_INTERVAL_MS), MAX_INTERVAL_MS);
    this.nextTurnAt = Date.now() + this.intervalMs;
  }
}
