import type { ApiSettings } from "../config/sections/apis.ts";
import type { Egress } from "../isolation/egress/egress.ts";
import type { JsonObject } from "../lib/json.ts";
import type { Secrets } from "../lib/secrets.ts";
import { isToolError, ToolError } from "../model/errors.ts";
import type { Credential, CredentialProvider } from "./provider.ts";

type OAuthSettings = NonNullable<ApiSettings["oauth"]>;

export function basicCredential(username: string, password: string): string {
  return Buffer.from(`${username}:${password}`).toString("base64");
}

/** OAuth's client credentials grant. Calls that need a new token at the same time share one request for it. */
export class ClientCredentials implements CredentialProvider {
  readonly #settings: OAuthSettings;
  readonly #egress: Egress;
  readonly #secrets: Secrets;
  readonly #owner: string;
  #current?: { token: string; until: number };
  #pending?: Promise<string>;
  /** The current token, and the one before it, which a reply in flight may still quote. */
  readonly #recent: string[] = [];

  /** `owner` is what a failure calls the server that the tokens are for. */
  constructor(settings: OAuthSettings, egress: Egress, secrets: Secrets, owner: string = "the API") {
    this.#owner = owner;
    this.#settings = settings;
    this.#egress = egress;
    this.#secrets = secrets;
  }

  async get(): Promise<Credential> {
    const token = await this.token();
    const refused = async (): Promise<void> => this.forget(token);
    return { headers: new Headers({ authorization: `Bearer ${token}` }), refused };
  }

  /** Drops a token that the server refused. */
  forget(token: string): void {
    if (this.#current?.token === token) this.#current = undefined;
  }

  async token(): Promise<string> {
    if (this.#current && this.#current.until > performance.now()) return this.#current.token;
    this.#pending ??= this.#request().finally(() => {
      this.#pending = undefined;
    });
    return this.#pending;
  }

  async #request(): Promise<string> {
    const { tokenUrl, clientId, clientSecret, scopes, params, clientAuth } = this.#settings;
    const basic = basicCredential(encodeURIComponent(clientId), encodeURIComponent(clientSecret));
    this.#secrets.add(basic);
    const { fetch } = this.#egress.open([tokenUrl]);
    const response = await fetch(tokenUrl, {
      method: "POST",
      redirect: "error",
      signal: AbortSignal.timeout(20_000),
      headers: { accept: "application/json", ...(clientAuth === "basic" && { authorization: `Basic ${basic}` }) },
      body: new URLSearchParams({
        grant_type: "client_credentials",
        ...(scopes.length > 0 && { scope: scopes.join(" ") }),
        ...(clientAuth === "body" && { client_id: clientId, client_secret: clientSecret }),
        ...params,
      }),
    }).catch((error: unknown) => {
      throw isToolError(error) ? error : noToken(this.#owner, "cannot be reached");
    });
    const answer: JsonObject = Object(await response.json().catch(() => undefined));
    const [token = "", error] = [answer.access_token, answer.error].map((field) =>
      typeof field === "string" || typeof field === "number" ? String(field) : "",
    );
    if (!response.ok || !/^[ -~]+$/.test(token))
      throw noToken(
        this.#owner,
        `answered HTTP ${response.status} with ${error?.slice(0, 100).toWellFormed() || "no token"}`,
      );
    const seconds = Number(answer.expires_in) > 0 ? Number(answer.expires_in) : 300;
    this.#current = { token, until: performance.now() + 1000 * (seconds - Math.min(30, seconds / 2)) };
    this.#recent.push(token);
    for (const old of this.#recent.splice(0, this.#recent.length - 2)) this.#secrets.remove(old);
    for (const recent of this.#recent) this.#secrets.add(recent);
    return token;
  }
}

function noToken(owner: string, what: string): ToolError {
  return new ToolError("UPSTREAM_ERROR", `The request was not sent: ${owner}'s token endpoint ${what}.`);
}
