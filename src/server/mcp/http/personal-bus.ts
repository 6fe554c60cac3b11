import { AsyncLocalStorage } from "node:async_hooks";
import type { ServerEvent, ServerEventBus } from "@modelcontextprotocol/server";

type Listener = (event: ServerEvent) => void;

/** Carries events to 2026 clients' `subscriptions/listen` streams: to all of them, or to one person's. */
export class PersonalBus implements ServerEventBus {
  readonly #listening = new AsyncLocalStorage<string>();
  /** By person, with "" for callers who have none. */
  readonly #listeners = new Map<string, Set<Listener>>();

  /** Makes the stream that `listen` opens this person's. The SDK subscribes without saying for which request. */
  as<Value>(personId: string | undefined, listen: () => Value): Value {
    return personId ? this.#listening.run(personId, listen) : this.#listening.exit(listen);
  }

  subscribe(listener: Listener): () => void {
    const key = this.#listening.getStore() ?? "";
    const listeners = this.#listeners.get(key) ?? new Set();
    this.#listeners.set(key, listeners.add(listener));
    return () => {
      if (listeners.delete(listener) && listeners.size === 0) this.#listeners.delete(key);
    };
  }

  publish(event: ServerEvent, personId?: string): void {
    const groups = personId ? [this.#listeners.get(personId) ?? []] : [...this.#listeners.values()];
    for (const listeners of groups) for (const listener of [...listeners]) listener(event);
  }
}
