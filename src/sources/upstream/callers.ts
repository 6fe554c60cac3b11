import { LRUCache } from "lru-cache";
import { InFlight } from "../../lib/in-flight.ts";
import type { ToolContext } from "../../model/context.ts";
import { ownerKey } from "../../model/principal.ts";

/** How long a cancelled call may still be running on the server. */
const lingerMs = 5 * 60_000;

/** Tracks a connection's calls, since a 2025 server's request for input does not name its call. */
export class Callers {
  readonly #inFlight = new InFlight<ToolContext>();
  /** The owners of cancelled calls. Two are enough to refuse everyone. */
  readonly #abandoned = new LRUCache<string, true>({ max: 2, ttl: lingerMs });
  readonly #onIdle: (() => void)[] = [];

  /** Returns the function to call when the request has ended, or has been abandoned. */
  enter(ctx: ToolContext): (wasAbandoned: boolean) => void {
    const remove = this.#inFlight.add(ctx);
    return (wasAbandoned) => {
      remove();
      if (wasAbandoned) this.#abandoned.set(ownerOf(ctx), true);
      if (this.#inFlight.size === 0) for (const wake of this.#onIdle.splice(0)) wake();
    };
  }

  /** Returns the newest call, unless calls of several callers may be running. */
  sole(): ToolContext | undefined {
    const calls = this.#inFlight.values();
    return new Set([...calls.map(ownerOf), ...this.#abandoned.keys()]).size === 1 ? calls.at(-1) : undefined;
  }

  idle(): Promise<void> {
    return this.#inFlight.size === 0 ? Promise.resolve() : new Promise((resolve) => this.#onIdle.push(resolve));
  }
}

/** Anonymous callers at one address may be different people. */
function ownerOf(ctx: ToolContext): string {
  return ownerKey(ctx.caller) ?? ctx.callId;
}
