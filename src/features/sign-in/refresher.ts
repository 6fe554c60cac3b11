import { setTimeout as sleep } from "node:timers/promises";
import { labelOf, type Person } from "../../identity/people.ts";
import { recordEvent } from "../../store/events.ts";
import type { SignInRow } from "../../store/tables/sign-ins.ts";
import type { Host } from "../feature.ts";
import { SignInError } from "./failure.ts";
import type { Provider } from "./provider.ts";
import { exchangesTokens, isLeased, isStale, SignIns } from "./sign-ins.ts";

const concurrency = 4;
/** How long a refresh waits for a check that another process has begun. */
const waitMs = 10_000;

type Parts = Pick<Host, "settings" | "store" | "people" | "log" | "shutdown">;

/** Asks the provider again who people are, so that leaving it, or one of its groups, takes effect here. */
export class Refresher {
  readonly #parts: Parts;
  readonly #signIns: SignIns;
  readonly #provider: () => Promise<Provider> | undefined;

  constructor(parts: Parts, provider: () => Promise<Provider> | undefined) {
    this.#parts = parts;
    this.#signIns = new SignIns(parts.store);
    this.#provider = provider;
  }

  /** Checks one person now, and returns them if they are still active. While the provider is down, they stay as they were. */
  async refresh(personId: string): Promise<Person | undefined> {
    const row = await this.#signIns.find(personId);
    if (row) {
      await this.#check(row).catch((error: unknown) => {
        if (!(error instanceof SignInError)) throw error;
        this.#parts.log.warn(`A person's groups could not be checked, so they stay as they were. ${error.message}`);
      });
      const until = performance.now() + waitMs;
      const isBusy = (now?: SignInRow): boolean => now !== undefined && isLeased(now);
      while (isBusy(await this.#signIns.find(personId)) && performance.now() < until) await sleep(50);
    }
    const person = await this.#parts.people.find(personId);
    return person?.status === "active" ? person : undefined;
  }

  /** Checks everyone who is due. Rejects, after the rest, if some check failed. */
  async refreshDue(): Promise<void> {
    const { settings, shutdown } = this.#parts;
    const due = (await this.#signIns.due(settings().auth.signIn !== undefined)).values();
    const errors: unknown[] = [];
    let outages = 0;
    const work = async (): Promise<void> => {
      for (const row of due) {
        if (shutdown.hasBegun) return;
        // Once the provider is plainly down, the others wait for the next round.
        if (row.sealed && outages >= concurrency) continue;
        await this.#check(row).catch((error: unknown) => {
          errors.push(error);
          if (error instanceof SignInError && error.reason !== "answer") outages++;
        });
      }
    };
    await Promise.all(Array.from({ length: concurrency }, work));
    if (errors.length > 0) throw errors[0];
  }

  async #check(row: SignInRow): Promise<void> {
    const { people } = this.#parts;
    const provider = await this.#provider();
    const isInvited = row.method === "invitation";
    const mustEnd = isInvited ? provider !== undefined : isStale(row);
    if (!mustEnd && !(provider && row.sealed)) return;
    const claimed = await this.#signIns.claim(row);
    if (!claimed) return;
    let isConfirmed = false;
    try {
      const person = await people.find(row.person_id);
      const token = this.#signIns.refreshTokenOf(claimed);
      if (person?.status !== "active") await this.#signIns.drop(claimed);
      else if (provider && token) isConfirmed = await this.#ask(provider, claimed, person, token);
      else if (isInvited) await people.lapse(person, "They were invited, and there is now a provider.");
      else await people.lapse(person, "An hour has passed, and the provider cannot be asked again.");
    } finally {
      await this.#signIns.release(claimed, isConfirmed);
    }
  }

  /** Returns whether the provider confirmed the person. */
  async #ask(provider: Provider, claimed: SignInRow, person: Person, token: string): Promise<boolean> {
    const { people, store, settings } = this.#parts;
    const { issuer, subject, email, name, groups } = person;
    const known = { issuer: issuer ?? "", subject: subject ?? "", email, name, groups };
    const profile = await provider
      .refresh(known, token, (rotated, access) =>
        this.#signIns.rotate(claimed, rotated, exchangesTokens(settings()) ? access : undefined),
      )
      .catch((error: unknown) => {
        if (error instanceof SignInError && error.reason === "refused") return error;
        throw error;
      });
    if (!(await this.#signIns.holds(claimed))) return false;
    if (profile instanceof SignInError) {
      await people.lapse(person, `The provider refused the refresh. ${profile.message}`);
      return false;
    }
    await people.update(profile, false);
    const added = profile.groups.filter((group) => !groups.includes(group));
    const removed = groups.filter((group) => !profile.groups.includes(group));
    if (added.length > 0 || removed.length > 0) {
      const details = { id: person.id, added, removed };
      await recordEvent(store.db, { name: "toolkeep", via: "gateway" }, "person.groups", labelOf(person), details);
    }
    return true;
  }
}
