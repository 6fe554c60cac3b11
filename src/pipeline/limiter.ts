import type { MaybePromise } from "../model/definition.ts";
import type { RateLimit } from "../model/gate.ts";
import type { CountCalls, Database } from "../store/database.ts";

/** Counts calls in fixed windows. */
export interface Limiter {
  /** Counts one call. Gives 0 when it is within the limit, else the seconds until one will be. */
  take(key: string, limit: RateLimit): MaybePromise<number>;
}

type Take = (key: string) => MaybePromise<number>;

/** Counts in the store where replicas share one, else within this process. */
export function limiterOn({ countCalls }: Pick<Database, "countCalls">): Limiter {
  /** Equal limits share their windows, so that a reload resets no count. */
  const byValue = new Map<string, Take>();
  const byLimit = new WeakMap<RateLimit, Take>();
  function takeFor(limit: RateLimit): Take {
    const value = `${limit.calls}/${limit.perSeconds}`;
    const take = byValue.get(value) ?? (countCalls ? inStore(countCalls, limit) : inProcess(limit));
    byValue.set(value, take);
    byLimit.set(limit, take);
    return take;
  }
  return { take: (key, limit) => (byLimit.get(limit) ?? takeFor(limit))(key) };
}

/** Windows run on the monotonic clock, so setting the time neither ends nor lengthens one. */
function inProcess({ calls, perSeconds }: RateLimit): Take {
  const windows = new Map<string, { total: number; endsAt: number }>();
  let sweepAt = 0;
  return (key) => {
    const now = performance.now();
    if (now >= sweepAt) {
      for (const [other, { endsAt }] of windows) if (endsAt <= now) windows.delete(other);
      sweepAt = now + perSeconds * 1000;
    }
    let window = windows.get(key);
    if (!window || window.endsAt <= now) {
      window = { total: 0, endsAt: now + perSeconds * 1000 };
      windows.set(key, window);
    }
    return ++window.total <= calls ? 0 : wholeSeconds(window.endsAt - now);
  };
}

/** The calls that arrive while a key's count is on its way are counted in one query. While the store is down, each replica counts by itself. */
function inStore(countCalls: CountCalls, limit: RateLimit): Take {
  const { calls, perSeconds } = limit;
  const fallback = inProcess(limit);
  const waiting = new Map<string, ((wait: number | Promise<number>) => void)[]>();
  async function count(key: string): Promise<void> {
    const storedKey = `${calls}/${perSeconds}:${key.replaceAll("\0", "")}`;
    for (let group = waiting.get(key); group?.length; group = waiting.get(key)) {
      waiting.set(key, []);
      const window = await countCalls(storedKey, group.length, perSeconds * 1000).catch(() => undefined);
      for (const [place, answer] of group.entries()) {
        if (!window) answer(fallback(key));
        else answer(window.total - group.length + place < calls ? 0 : wholeSeconds(window.leftMs));
      }
    }
    waiting.delete(key);
  }
  return (key) =>
    new Promise((answer) => {
      if (waiting.get(key)?.push(answer)) return;
      waiting.set(key, [answer]);
      setImmediate(count, key);
    });
}

function wholeSeconds(ms: number): number {
  return Math.max(1, Math.ceil(ms / 1000));
}
