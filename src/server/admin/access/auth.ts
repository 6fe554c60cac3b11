import type { Context } from "hono";
import { HTTPException } from "hono/http-exception";
import { z } from "zod";
import { type AdminEnv, bodyOf } from "../../../features/routes.ts";
import { SessionCookie } from "../../../features/sign-in/cookie.ts";
import { bearerOf } from "../../../identity/authenticator.ts";
import type { Operator } from "../../../identity/directory.ts";
import { FailedSignIns } from "../../../identity/failed-sign-ins.ts";
import { isOwnOrigin } from "../../../identity/origin.ts";
import { networkOf, peerAddress } from "../../../identity/peer-address.ts";
import { Sessions } from "../../../identity/sessions.ts";
import { publicCommandLine } from "../../../lib/command-line.ts";
import { randomId } from "../../../lib/ids.ts";
import { ToolError } from "../../../model/errors.ts";
import { recordEvent } from "../../../store/events.ts";
import type { AdminParts } from "../parts.ts";

type AdminContext = Context<AdminEnv>;

const credentials = z.strictObject({ token: z.string().trim().optional(), link: z.string().optional() });

/** Lets operators in, by bearer token or by session, and nobody else. */
export class AdminAuth {
  readonly #parts: AdminParts;
  readonly #sessions: Sessions;
  readonly #failures: FailedSignIns;
  readonly #cookie: SessionCookie;
  #lastTurn: Promise<unknown> = Promise.resolve();

  constructor(parts: AdminParts) {
    this.#parts = parts;
    this.#sessions = new Sessions(parts.store);
    this.#failures = new FailedSignIns(parts.store);
    this.#cookie = new SessionCookie(parts);
  }

  /** Sets the request's operator, or throws. */
  async admit(c: AdminContext): Promise<void> {
    const bearer = bearerOf(c.req.header("authorization") ?? "");
    if (bearer !== undefined) {
      // A script that repeats a revoked token is guessing nothing, so its attempts count as one.
      const operator = await this.#verify(c, bearer, bearer);
      c.set("operator", operator);
      c.set("actor", { id: operator.id, name: operator.name, via: "api" });
      c.set("currentOperator", () => this.#operatorOf(this.#parts.tokens.verify(bearer).then((token) => token?.id)));
      return;
    }
    const secret = this.#cookie.read(c);
    const operator = secret && (await this.#operatorOf(this.#sessions.find(secret)));
    if (!operator) refuse("Sign in, or send an operator's token as `Authorization: Bearer <token>`.");
    if (c.req.method !== "GET" && c.req.method !== "HEAD") this.#requireOwnPage(c);
    c.set("operator", operator);
    c.set("actor", { id: operator.id, name: operator.name, via: "dashboard" });
    c.set("currentOperator", () => this.#operatorOf(this.#sessions.find(secret)));
  }

  async #operatorOf(holder: Promise<string | undefined>): Promise<Operator | undefined> {
    const id = await holder;
    return id === undefined ? undefined : this.#parts.directory.operator(id);
  }

  /** Trades a token or a link for a session. A link works even for an address that has failed too often. */
  async signIn(c: AdminContext): Promise<Operator> {
    if (c.req.header("origin") !== undefined) this.#requireOwnPage(c);
    const { token, link } = bodyOf(c, credentials);
    if (!token && !link) refuse("Give an operator's token as `token`.");
    const operator = link
      ? await this.#operatorOf(this.#sessions.redeem(link))
      : await this.#verify(c, token ?? "", randomId("try"));
    if (!operator)
      refuse(`That link was used already, or has expired. \`${publicCommandLine("dashboard")}\` prints a new one.`);
    const endOfSecret = (): Promise<number> => this.#endOfSecret(operator, link ? undefined : token);
    const end = await endOfSecret();
    const seconds = Math.min(this.#parts.settings().dashboard.sessionSeconds, (end - Date.now()) / 1000);
    await this.#endSession(c);
    const session = await this.#sessions.open(operator.id, seconds);
    // A rotation that came just now could not see this session, and so could not end it.
    if (seconds <= 0 || (await endOfSecret()) !== end) refuse("The token was rotated just now. Use its new secret.");
    await this.#record(operator, "operator.sign_in", { method: link ? "link" : "token", address: this.#addressOf(c) });
    this.#cookie.write(c, session, seconds);
    return operator;
  }

  /** When a session must end at the latest. A link that is used during a grace period may be from before the rotation. */
  async #endOfSecret({ id }: Operator, token: string | undefined): Promise<number> {
    const record = await (token ? this.#parts.tokens.verify(token) : this.#parts.tokens.find(id));
    if (!record) return 0;
    const end = token ? record.expires_at : record.grace_ends_at;
    return end ? Date.parse(end) : Number.POSITIVE_INFINITY;
  }

  #record({ id, name }: Operator, action: string, details?: object): Promise<void> {
    return recordEvent(this.#parts.store.db, { id, name, via: "dashboard" }, action, name, details);
  }

  #addressOf(c: AdminContext): string {
    const { trustedProxies } = this.#parts.settings().server;
    return peerAddress(c.env.incoming.socket.remoteAddress, c.req.header("x-forwarded-for"), trustedProxies);
  }

  async signOut(c: AdminContext): Promise<void> {
    await this.#endSession(c);
    this.#cookie.clear(c);
    const { operator } = c.var;
    await this.#record(operator, operator.kind === "person" ? "person.sign_out" : "operator.sign_out");
  }

  async #endSession(c: AdminContext): Promise<void> {
    const secret = this.#cookie.read(c);
    if (secret) await this.#sessions.end(secret);
  }

  /** Tokens are checked in turn, so that a burst of guesses cannot pass before the first is counted. */
  #verify(c: AdminContext, token: string, attempt: string): Promise<Operator> {
    const limit = this.#parts.settings().dashboard.failedSignIns;
    const peer = networkOf(this.#addressOf(c));
    const turn = this.#lastTurn.then(async () => {
      const retryAfterSeconds = await this.#failures.wait(peer, limit);
      if (retryAfterSeconds > 0) {
        const message = `Too many wrong tokens came from this address. Try again in ${retryAfterSeconds} s, or use a link from \`${publicCommandLine("dashboard")}\`.`;
        throw new ToolError("RATE_LIMITED", message, { retryAfterSeconds });
      }
      const record = await this.#parts.tokens.verify(token);
      const operator = record && (await this.#parts.directory.operatorOfToken(record));
      if (operator) return operator;
      if (record?.kind === "caller") refuse("A caller's token opens MCP, not the dashboard. Use an operator's token.");
      await this.#failures.add(peer, attempt, limit);
      return refuse("The token is wrong, expired or revoked.");
    });
    this.#lastTurn = turn.catch(() => undefined);
    return turn;
  }

  /** `SameSite` does not keep out another port or subdomain, but a browser names the page's origin on every write. */
  #requireOwnPage(c: AdminContext): void {
    if (isOwnOrigin(c.req.header("origin") ?? "", c.req.header("host"), this.#parts.settings().server)) return;
    const message = "This request did not come from the dashboard's own page. Behind a proxy, set server.public_url.";
    throw new ToolError("FORBIDDEN", message);
  }
}

function refuse(message: string): never {
  throw new HTTPException(401, { message });
}
