import { randomBytes } from "node:crypto";
import { commandLine } from "../lib/command-line.ts";
import { ToolError } from "../model/errors.ts";
import { type Actor, recordEvent } from "../store/events.ts";
import type { Store } from "../store/store.ts";
import type { SessionRow } from "../store/tables/sessions.ts";
import { Tokens } from "./tokens.ts";

const linkSeconds = 15 * 60;
const invitationSeconds = 3 * 24 * 3600;

/** Browser sessions and one-time sign-in links. Each has a holder: the id of a person or of an operator's token. */
export class Sessions {
  readonly #store: Store;

  constructor(store: Store) {
    this.#store = store;
  }

  /** A link for the operator token of this name, which is made if there is none. Its secret is a fragment, so no log holds it. */
  async link(address: string, name: string, by: Actor): Promise<{ url: string; operator: string; expires_at: string }> {
    const { secret, expiresAt } = await this.#add("link", await this.#operatorNamed(name, by), linkSeconds);
    await recordEvent(this.#store.db, by, "link.create", name);
    return { url: `${address}/#sign-in=${secret}`, operator: name, expires_at: new Date(expiresAt).toISOString() };
  }

  /** Uses up a link. Of several that try at once, in any process, one gets its holder. */
  async redeem(secret: string): Promise<string | undefined> {
    return holderOf(await this.#take("link", secret));
  }

  /** Replaces the person's earlier invitation, so one that went astray can be withdrawn. */
  async addInvitation(personId: string): Promise<{ secret: string; expiresAt: number }> {
    const earlier = this.#store.db.deleteFrom("sessions").where("kind", "=", "invitation");
    await earlier.where("holder_id", "=", personId).execute();
    return this.#add("invitation", personId, invitationSeconds);
  }

  async redeemInvitation(secret: string): Promise<string | undefined> {
    return holderOf(await this.#take("invitation", secret));
  }

  /** Marks a provider's callback as used. Of several that try, in any process, one gets `true`. */
  async claimCallback(id: string, expiresAt: number): Promise<boolean> {
    const claimed = await this.#store.db
      .insertInto("sessions")
      .values({ ...this.#keyOf("callback", id), holder_id: "", expires_at: expiresAt })
      .onConflict((conflict) => conflict.doNothing())
      .returning("hash")
      .executeTakeFirst();
    return claimed !== undefined;
  }

  async releaseCallback(id: string): Promise<void> {
    await this.#take("callback", id);
  }

  /** Returns the secret for the cookie. */
  async open(holderId: string, seconds: number): Promise<string> {
    return (await this.#add("session", holderId, seconds)).secret;
  }

  /** Returns the session's holder, who may have been revoked or disabled since. */
  async find(secret: string): Promise<string | undefined> {
    const query = this.#store.db.selectFrom("sessions").selectAll();
    return holderOf(await query.where((session) => session.and(this.#keyOf("session", secret))).executeTakeFirst());
  }

  async end(secret: string): Promise<void> {
    await this.#take("session", secret);
  }

  async #add(kind: SessionRow["kind"], id: string, seconds: number): Promise<{ secret: string; expiresAt: number }> {
    const { db } = this.#store;
    const secret = randomBytes(32).toString("base64url");
    const expiresAt = Math.round(Date.now() + seconds * 1000);
    await db.deleteFrom("sessions").where("expires_at", "<=", Date.now()).execute();
    await db
      .insertInto("sessions")
      .values({ ...this.#keyOf(kind, secret), holder_id: id, expires_at: expiresAt })
      .execute();
    return { secret, expiresAt };
  }

  #take(kind: SessionRow["kind"], secret: string): Promise<SessionRow | undefined> {
    return this.#store.db
      .deleteFrom("sessions")
      .where((session) => session.and(this.#keyOf(kind, secret)))
      .returningAll()
      .executeTakeFirst();
  }

  #keyOf(kind: SessionRow["kind"], secret: string): Pick<SessionRow, "hash" | "kind"> {
    return { hash: this.#store.cipher.digest(`${kind} ${secret}`), kind };
  }

  async #operatorNamed(name: string, by: Actor): Promise<string> {
    const tokens = new Tokens({ store: this.#store, settings: () => ({ roles: {} }) });
    const token = (await tokens.list()).find((each) => each.name === name && each.status !== "revoked");
    if (!token) return (await tokens.create({ name, operator: true }, by)).id;
    if (token.kind === "operator" && token.status === "active") return token.id;
    const problem = token.kind === "operator" ? "has expired" : "is a caller's, and cannot open the dashboard";
    throw new ToolError(
      "INVALID_INPUT",
      `The token "${name}" ${problem}. Choose another name with \`${commandLine("dashboard --as NAME")}\`.`,
    );
  }
}

function holderOf(row: SessionRow | undefined): string | undefined {
  return row && row.expires_at > Date.now() ? row.holder_id : undefined;
}
