import { setImmediate as nextTurn } from "node:timers/promises";
import { ToolError } from "../../../model/errors.ts";
import { storable } from "../../../store/database.ts";
import { type Actor, libraryActor } from "../../../store/events.ts";
import type { BallotParts } from "../ballots.ts";
import { type GrantRecord, grantRecord } from "./record.ts";
import { whyEnded } from "./standing.ts";
import { GrantStore } from "./store.ts";

/** Lists and revokes grants for an operator. */
export class GrantService {
  readonly #parts: BallotParts;
  readonly #grants: GrantStore;
  readonly #actor: Actor;
  readonly #own: { person_id?: string };

  /** With `personId`, it knows only the grants of that person's callers. */
  constructor(parts: BallotParts, actor: Actor = libraryActor, personId?: string) {
    this.#parts = parts;
    this.#grants = new GrantStore(parts.store);
    this.#actor = actor;
    this.#own = personId === undefined ? {} : { person_id: personId };
  }

  /** The grants in force. The first to expire comes first. */
  async list(): Promise<GrantRecord[]> {
    const records: GrantRecord[] = [];
    for (const grant of await this.#grants.open(this.#own)) {
      if (!(await whyEnded(this.#parts, grant))) records.push(grantRecord(grant));
      await nextTurn();
    }
    return records;
  }

  /** Throws `NOT_FOUND` if there is no such grant, or it has ended. */
  async revoke(id: string): Promise<GrantRecord> {
    const [grant] = await this.#grants.open({ ...this.#own, id: storable(id) });
    if (grant && (await this.#grants.revoke(grant, this.#actor))) return grantRecord(grant);
    throw new ToolError("NOT_FOUND", `There is no grant "${id}" in force.`);
  }
}
