import type { HttpSettings } from "../config/sections/apis.ts";
import { userReferencesIn } from "../config/variables.ts";
import { tokenPrefix } from "../identity/tokens.ts";
import type { Egress } from "../isolation/egress/egress.ts";
import type { Secrets } from "../lib/secrets.ts";
import type { RequestInfo } from "../model/context.ts";
import type { Principal } from "../model/principal.ts";
import type { Accounts } from "./accounts/accounts.ts";
import type { SourceAccounts } from "./accounts/types.ts";
import { basicCredential, ClientCredentials } from "./client-credentials.ts";
import { type Credential, type CredentialProvider, isBlank } from "./provider.ts";

/** Does not match `keyword`, `author` or `assignee`, whose values would be cut out of every result. */
const secretName = /key(?!word)|token|secret|auth(?!ors?\b)|pass|(?<![a-z])sig|signature|session|cookie/i;
/** Checks the length too, since other services use the same prefix. */
export const toolkeepToken: RegExp = new RegExp(`${tokenPrefix}[\\w-]{43}`);

/** The credentials of a REST or GraphQL API. A forwarded header wins over an OAuth token, and that over a configured header. */
export class ApiCredentials<Entry extends HttpSettings = HttpSettings> implements CredentialProvider {
  /** The shared values. With `per_user`, they load the API's document, and calls use `personal`. */
  readonly headers: Headers;
  readonly query: ReadonlyMap<string, string>;
  /** The caller's name for each forwarded header, and the API's. */
  readonly forwarded: readonly [string, string][];
  /** People's own accounts, once `locate` has said where the API is. */
  personal?: SourceAccounts;
  readonly settings: Entry;
  readonly #oauth?: CredentialProvider;
  readonly #secrets: Secrets;
  readonly #accounts?: Accounts;

  constructor(settings: Entry, egress: Egress, secrets: Secrets, accounts?: Accounts) {
    const { headers, query, basic, oauth, forwardHeaders } = settings;
    const isShared = (value: string): boolean => value !== "" && userReferencesIn(value).length === 0;
    this.settings = settings;
    this.headers = new Headers(
      Object.entries(headers).filter(([name, value]) => isShared(value) && !isBlank(name, value)),
    );
    this.query = new Map(Object.entries(query).filter(([, value]) => isShared(value)));
    this.forwarded = Array.isArray(forwardHeaders)
      ? forwardHeaders.map((name) => [name, name])
      : Object.entries(forwardHeaders);
    this.#secrets = secrets;
    this.#accounts = accounts;
    if (basic && isShared(basic.username + basic.password))
      this.headers.set("authorization", `Basic ${basicCredential(basic.username, basic.password)}`);
    if (oauth?.clientId) this.#oauth = new ClientCredentials(oauth, egress, secrets);
    this.markSecret((name) => secretName.test(name));
  }

  get isEmpty(): boolean {
    return !this.#oauth && !this.settings.perUser && [...this.headers, ...this.query, ...this.forwarded].length === 0;
  }

  /** Binds people's accounts to the origin at which the API has turned out to be. */
  locate(origin: string): void {
    this.personal = this.#accounts?.ofApi(this.settings, origin);
  }

  async get(principal?: Principal, request?: RequestInfo): Promise<Credential> {
    const forwarded = this.forwardedFrom(request);
    const token = forwarded.has("authorization") ? undefined : await this.#oauth?.get(principal);
    const headers = new Headers(this.headers);
    for (const [name, value] of [...(token?.headers ?? []), ...forwarded]) headers.set(name, value);
    return { ...token, headers, query: this.query };
  }

  forwardedFrom(request: RequestInfo | undefined): Headers {
    const forwarded = new Headers();
    for (const [from, to] of this.forwarded) {
      const value = request?.headers.get(from);
      if (value && !toolkeepToken.test(value)) forwarded.set(to, value);
    }
    return forwarded;
  }

  /** Has the configured values with these names scrubbed from all output. */
  markSecret(isSecret: (name: string) => boolean): void {
    for (const [name, value] of [...this.headers, ...this.query]) {
      if (!isSecret(name)) continue;
      this.#secrets.add(value.slice(value.indexOf(" ") + 1));
      if (name === "cookie")
        for (const cookie of cookiesIn(value)) this.#secrets.add(cookie.slice(cookie.indexOf("=") + 1));
    }
  }
}

export function cookiesIn(header?: string | null): string[] {
  return (header ?? "").split(";").flatMap((cookie) => cookie.trim() || []);
}
