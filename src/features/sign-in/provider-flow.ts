import { randomBytes } from "node:crypto";
import type { Context } from "hono";
import { addressOf } from "../../config/address.ts";
import { Sessions } from "../../identity/sessions.ts";
import { groupPrefix } from "../../model/roles.ts";
import type { Host } from "../feature.ts";
import { SessionCookie } from "./cookie.ts";
import { SignInError } from "./failure.ts";
import type { Attempt, Provider } from "./provider.ts";
import { openSession, recordSignIn } from "./session.ts";
import { exchangesTokens, SignIns } from "./sign-ins.ts";

export const callbackPath = "/auth/callback";

const flowMinutes = 15;
/** It outlasts a flow, so that a late callback is told apart from one in another browser. */
const browserSeconds = 24 * 3600;

/** What the `state` holds, sealed to one browser's cookie. So nothing is stored for a sign-in that is only begun. */
interface Flow {
  id: string;
  returnPath: string;
  expiresAt: number;
}

/** Takes a browser to the provider and back, by the authorization code flow. Any replica can finish what another began. */
export class ProviderFlow {
  readonly #host: Host;
  readonly #browser: SessionCookie;

  constructor(host: Host) {
    this.#host = host;
    this.#browser = new SessionCookie(host, "sign-in cookie");
  }

  /** Returns the provider's page. */
  async begin(c: Context, provider: Provider, returnPath: string): Promise<URL> {
    // The value is kept, so that sign-ins in two tabs both finish.
    const browser = this.#browser.read(c) || randomBytes(32).toString("base64url");
    const id = randomBytes(16).toString("base64url");
    const flow: Flow = { id, returnPath, expiresAt: Date.now() + flowMinutes * 60_000 };
    const sealed = this.#host.store.cipher.seal(JSON.stringify(flow), `sign-in ${browser}`);
    const url = await provider.authorizationUrl(this.#attempt(c, id, Buffer.from(sealed).toString("base64url")));
    this.#browser.write(c, browser, browserSeconds, "Lax");
    return url;
  }

  /** Opens the callback's `state`. Throws unless this browser began it. */
  flowOf(c: Context): Flow {
    try {
      const sealed = Buffer.from(c.req.query("state") ?? "", "base64url").toString();
      return JSON.parse(this.#host.store.cipher.open(sealed, `sign-in ${this.#browser.read(c) ?? ""}`));
    } catch {
      const message = "The callback was replayed from another browser or was altered, or this browser blocks cookies.";
      throw new SignInError("foreign", message);
    }
  }

  /** Signs the browser in. */
  async finish(c: Context, provider: Provider, { id, expiresAt }: Flow): Promise<void> {
    const { store, people, directory, settings } = this.#host;
    if (expiresAt <= Date.now()) throw new SignInError("expired", `It began more than ${flowMinutes} minutes ago.`);
    const sessions = new Sessions(store);
    // A provider that sees a code twice may revoke what it issued for it, so a replay must not get that far.
    if (!(await sessions.claimCallback(id, expiresAt)))
      throw new SignInError(
        "replayed",
        "The callback was replayed, as by a reload or the back button. Each works once.",
      );
    const { profile, hasOverage, refreshToken, access } = await provider
      .identify(new URL(c.req.url).search, this.#attempt(c, id, c.req.query("state") ?? ""))
      .catch(async (error: unknown) => {
        // Only callbacks that the provider accepted stay stored, so strangers cannot fill the store.
        await sessions.releaseCallback(id);
        throw error;
      });
    const person = await people.update(profile, true);
    if (person.status === "active") {
      const hasRole = directory.rolesOf(person).length > 0;
      const subject = hasRole && exchangesTokens(settings()) ? access : undefined;
      await new SignIns(store).save(person.id, "provider", hasRole ? refreshToken : undefined, subject);
    }
    const members = Object.values(settings().roles).flatMap((role) => role.members);
    if (person.status === "active" && hasOverage && members.some((member) => member.startsWith(groupPrefix))) {
      await recordSignIn(this.#host, person, "provider", "overage");
      throw overageError();
    }
    await openSession(c, this.#host, person, "provider");
  }

  #attempt(c: Context, id: string, state: string): Attempt {
    const { store, settings } = this.#host;
    const address = settings().server.publicUrl ? addressOf(settings()) : new URL(c.req.url).origin;
    const [nonce, codeVerifier] = [store.cipher.derive(`nonce ${id}`), store.cipher.derive(`verifier ${id}`)];
    return { redirectUri: address + callbackPath, state, nonce, codeVerifier };
  }
}

function overageError(): SignInError {
  return new SignInError(
    "overage",
    "The identity provider left your groups out of its token (a groups overage), so your roles cannot be told. " +
      "An administrator can have it send only the groups assigned to this application, or use app roles with groups_claim: roles.",
  );
}
